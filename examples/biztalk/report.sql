USE [BAMPrimaryImport]
GO
SELECT TOP 10 [Branch], COUNT(*) AS [Repairs], SUM(ISNULL([Cost], 0)) AS [Billed], MAX(DATEDIFF(hh, [Booked], [Closed])) AS [Longest]
FROM [dbo].[bam_Workshop_ViewRepair_View] WITH (NOLOCK)
WHERE RecordID IS NOT NULL AND [Branch] <> N'test' AND [Booked] > DATEADD(year, -50, GETUTCDATE())
GROUP BY [Branch]
ORDER BY [Billed] DESC
