using System.Data.SqlTypes;
using System.Globalization;

namespace Tests;

internal static class CallTests
{
    public static void TheExampleRunsFromTheEnvironment(Trial trial)
    {
        using var example = new Child("Example", [], new()
        {
            ["MILEPOST_URL"] = trial.Server.Url,
            ["MILEPOST_TOKEN"] = Server.AdminToken,
            ["XDG_DATA_HOME"] = trial.Spool,
        });
#if NET
        // Not on Mono, whose own shutdown may stall.
        True(example.Finish().StartsWith("0", StringComparison.Ordinal));
#endif

        // On a slow machine, the example's last moments may not suffice to send.
        var spool = Path.Combine(trial.Spool, "milepost", "spool");
        var later = new BufferedEventStream($"{trial.Connection()};Spool={spool}", 0);
        Eventually("completed,Redmond,19.99,true,6", () =>
        {
            later.WaitUntilSent(Long);
            return trial.Server.Sql(
                "select _status, City, Amount, Shipped >= Received, _events from Order where _id = 'PO-1'");
        });
        Equal(0, Shell($"test $(stat -c %a '{Directory.GetDirectories(spool).Single()}') = 700"));
    }

    public static void RelationsReferencesAndSourceArrive(Trial trial)
    {
        var stream = new DirectEventStream($" URL = {trial.Server.Url}/ ;token={Server.AdminToken};SOURCE='a;b'", 1);
        var id = trial.Id(1);
        stream.BeginActivity("Order", id);
        stream.BeginActivity("Invoice", "INV-3");
        stream.AddRelatedActivity("Order", id, "Invoice", "INV-3");
        stream.AddReference("Order", id, "DocumentUrl", "Contract", "contract.pdf");
        stream.AddReference("Order", id, "Body", "Message", null, "<order/>");
        var shown = trial.Server.Call($"activities/Order/instances/{id}");
        foreach (var part in new[] { "INV-3", "DocumentUrl", "Contract", "contract.pdf", "<order/>", "\"a;b\"" })
        {
            Contains(part, shown);
        }
    }

    public static void ThresholdsAndClear(Trial trial)
    {
        var stream = new DirectEventStream(trial.Connection(), 0);
        Orders.Sell(stream, trial.Id("dropped"));
        stream.Clear();
        Orders.Sell(stream, trial.Id(1));
        Equal("0,0,0", trial.Counts());
        stream.Flush();
        Equal("1,1,3", trial.Counts());
        stream.FlushThreshold = 2;
        Orders.Sell(stream, trial.Id(2));
        Equal("2,1,5", trial.Counts());
        stream.FlushThreshold = 1;
        stream.BeginActivity("Order", trial.Id(3));
        Equal("3,2,7", trial.Counts());
        Throws<ArgumentOutOfRangeException>(() => stream.FlushThreshold = -1);

        var buffered = new BufferedEventStream { ConnectionString = trial.Connection(), FlushThreshold = 0 };
        Orders.Sell(buffered, trial.Id("dropped"));
        buffered.Clear();
        buffered.Flush();
        Equal(0, trial.SpoolFiles.Length);
    }

    public static void EqualCallsStayApartAndInOrder(Trial trial)
    {
        var stream = new DirectEventStream(trial.Connection(), 0);
        for (var number = 0; number < 1000; number++)
        {
            stream.UpdateActivity("Sample", trial.Id(1), "Whole", number / 10);
        }
        stream.Flush();
        Equal("99,1000", trial.Select("Whole, _events", "Sample"));
    }

    public static void ValuesIgnoreTheCulture(Trial trial)
    {
        var noon = new DateTime(2027, 1, 4, 12, 0, 0, DateTimeKind.Utc).AddTicks(1234567);
        const string Noon = "2027-01-04T12:00:00.123456Z";
        var guid = Guid.NewGuid();
        object?[][] cases =
        [
            ["Moment", noon, Noon],
            ["Moment", noon.ToLocalTime(), Noon],
            ["Moment", DateTime.SpecifyKind(noon.AddHours(9), DateTimeKind.Unspecified), Noon],
            ["Moment", new DateTimeOffset(noon).ToOffset(TimeSpan.FromHours(-3.5)), Noon],
            ["Moment", new SqlDateTime(2027, 1, 4, 9, 0, 0), "2027-01-04T00:00:00Z"],
            ["Exact", -1234567890123456789.123456789m, "-1234567890123456789.123456789"],
            ["Exact", 0.1f, "0.1"],
            ["Exact", new SqlMoney(1234.5m), "1234.5"],
            ["Exact", new SqlDecimal(1234.5m), "1234.5"],
            ["Exact", ulong.MaxValue, "18446744073709551615"],
            ["Fraction", 0.1 + 0.2, "0.30000000000000004"],
            ["Fraction", 0.84551240822557006, "0.8455124082255701"],
            ["Whole", long.MinValue, "-9223372036854775808"],
            ["Whole", 1e15, "1000000000000000"],
            ["Whole", null, ""],
            ["Whole", DBNull.Value, ""],
            ["Whole", SqlInt32.Null, ""],
            ["Flag", true, "true"],
            ["Words", guid, guid.ToString()],
            ["Words", DayOfWeek.Monday, "Monday"],
            ["Words", TimeSpan.FromSeconds(1.5), "00:00:01.5000000"],
            ["Words", new byte[] { 1, 2, 3 }, "AQID"],
            ["Words", double.NaN, "NaN"],
            ["Words", "Größe \\ \t \u0001 \U0001F69A", "Größe \\ \t \u0001 \U0001F69A"],
            ["Words", "half \ud83d pair", "half \uFFFD pair"],
        ];
        var before = CultureInfo.CurrentCulture;
        try
        {
            // The second has another calendar, and the third another minus sign.
            foreach (var culture in new[] { "de-DE", "th-TH", "sv-SE" })
            {
                CultureInfo.CurrentCulture = new CultureInfo(culture);
                var stream = new DirectEventStream(trial.Connection(), 0);
                for (var index = 0; index < cases.Length; index++)
                {
                    var id = trial.Id($"{culture}-{index:00}");
                    stream.UpdateActivity("Sample", id, cases[index][0], cases[index][1]);
                }
                stream.Flush();
                var rows = trial.Server.Sql(
                    "select Moment, Exact, Fraction, Whole, Flag, Words from Sample " +
                    $"where _id like '{trial.Id(culture)}%' order by _id");
                Equal(string.Join(" | ", cases.Select(one => one[2])), rows.Replace(",", ""));
            }
        }
        finally
        {
            CultureInfo.CurrentCulture = before;
        }
    }

    public static void MistakenCallsThrowAndLeaveNothing(Trial trial)
    {
        var stream = new DirectEventStream(trial.Connection(), 0);
        var id = trial.Id(1);
        var error = Throws<ArgumentException>(() => stream.UpdateActivity("Order", id, "City", "A", "B"));
        Contains("data[2]", error.Message);
        Throws<ArgumentException>(() => stream.UpdateActivity("Order", id, 1, 2));
        Throws<ArgumentException>(() => stream.AddReference("Order", id, "a", "b", "c", new string('x', 4 << 20)));
        stream.Flush();
        Equal("0,0,0", trial.Counts());
    }

    public static void MistakenConnectionStringsSayWhatToWrite(Trial trial)
    {
        var url = trial.Server.Url;
        string[][] cases =
        [
            ["Integrated Security=SSPI;Data Source=.;Initial Catalog=BAMPrimaryImport;Password=hush", "SQL Server"],
            ["server=.;database=BizTalkMsgBoxDb", "SQL Server"],
            ["hush", "Key=value"],
            [$"Url={url};hush=1", "a key other than"],
            ["Token=hush", "MILEPOST_URL"],
            ["Url=localhost:7460;Token=hush", "https://"],
            ["Url=http://me:hush@localhost;Token=hush", "no user name"],
            [$"Url={url}", "MILEPOST_TOKEN"],
            [$"Url={url};Token=hushé", "ASCII"],
        ];
        foreach (var one in cases)
        {
            var error = Throws<ArgumentException>(() => _ = new BufferedEventStream(one[0], 1));
            Contains(one[1], error.Message);
            Contains("Url=https://", error.Message);
            Lacks("hush", error.ToString());
        }
    }

#if NETFRAMEWORK
    public static void StreamsAndErrorsAreSerializable(Trial trial)
    {
        static T Copy<T>(T original)
        {
            var formatter = new System.Runtime.Serialization.Formatters.Binary.BinaryFormatter();
            using var bytes = new MemoryStream();
            formatter.Serialize(bytes, original);
            bytes.Position = 0;
            return (T)formatter.Deserialize(bytes);
        }

        var stream = new DirectEventStream(trial.Connection(), 0);
        stream.BeginActivity("Order", trial.Id(1));
        var copy = Copy(stream);
        stream.Clear();
        copy.EndActivity("Order", trial.Id(1));
        copy.BeginActivity("Unknown", trial.Id(1));
        Equal(1, Copy(Throws<RejectedEventsException>(copy.Flush)).Rejections.Count);
        Equal("1,1,2", trial.Counts());
        Equal(8, typeof(EventStream).Assembly.GetName().GetPublicKeyToken().Length);
    }
#endif

    private static int Shell(string command)
    {
        using var shell = System.Diagnostics.Process.Start("sh", $"-c \"{command}\"")!;
        shell.WaitForExit();
        return shell.ExitCode;
    }
}
