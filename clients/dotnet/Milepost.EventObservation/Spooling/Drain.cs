using Milepost.EventObservation.Sending;

namespace Milepost.EventObservation.Spooling;

/// <summary>
/// Passes over the spool. A file is deleted only when each of its events is on the server or in another file.
/// </summary>
internal sealed class Drain(SpoolFolder folder, Appender live, Courier courier)
{
    private static readonly TimeSpan AttemptTime = TimeSpan.FromSeconds(60);
    private static readonly TimeSpan RetryInterval = TimeSpan.FromMinutes(1);

    // A writer whose server is there seals its file far sooner.
    private static readonly TimeSpan Stale = TimeSpan.FromSeconds(10);

    private readonly Appender held = new(folder, isHeld: true);

    // What is set aside or told is not tried or told again until the next retry.
    private readonly HashSet<string> setAside = [];
    private readonly HashSet<string> told = [];
    private Deadline nextRetry = new(TimeSpan.Zero);

    /// <summary>Nothing is left that the server refuses or that cannot be read.</summary>
    public bool IsClear => setAside.Count == 0 && held.OpenPath is null;

    /// <summary>Gives the reply that cut the pass short, or null. A thorough pass leaves nothing for later.</summary>
    public Reply? Pass(bool isThorough)
    {
        if (nextRetry.HasPassed)
        {
            nextRetry = new Deadline(RetryInterval);
            told.Clear();
            isThorough = true;
        }
        if (isThorough)
        {
            setAside.Clear();
            held.Seal();
        }
        foreach (var file in folder.OpenFiles().Where(file => file != live.OpenPath && file != held.OpenPath))
        {
            if (isThorough || (!SpoolFolder.IsHeld(file) && DateTime.UtcNow - File.GetLastWriteTimeUtc(file) > Stale))
            {
                SpoolFolder.Seal(file);
            }
        }

        // The live file is sealed only when the server has taken the others, so that an outage makes few files.
        if (SendSealed() is { } obstacle)
        {
            return obstacle;
        }
        live.Seal();
        return SendSealed();
    }

    public void Tell(ProblemKind kind, string message)
    {
        if (told.Add(message))
        {
            Problems.Report(kind, message);
        }
    }

    private Reply? SendSealed()
    {
        var files = folder.SealedFiles().Where(file => !setAside.Contains(file)).ToList();
        var mergesHeld = files.Count(SpoolFolder.IsHeld) > 1;
        foreach (var file in files)
        {
            try
            {
                if (Send(file, mergesHeld) is { } obstacle)
                {
                    return obstacle;
                }
            }
            catch (FileNotFoundException)
            {
                // Another process has sent it.
            }
            catch (Exception error) when (SpoolFolder.IsDiskError(error))
            {
                setAside.Add(file);
                Tell(ProblemKind.SpoolFailed, $"{file} stays in the spool: {error.Message}");
            }
        }
        return null;
    }

    private Reply? Send(string file, bool mergesHeld)
    {
        var lines = SpoolFolder.Read(file);
        var delivery = courier.Deliver(lines, "buffered", AttemptTime, retry: false);
        Problems.ReportRejected(delivery.Rejections);
        if (delivery.Obstacle is { } obstacle)
        {
            var kind = obstacle.Verdict == Verdict.Away ? ProblemKind.Unsent : ProblemKind.Refused;
            Tell(kind, $"{delivery.Failure} Events wait in {folder}.");
            if (delivery.IsStopped)
            {
                return obstacle;
            }

            // Small held files are merged, or weeks of refusals would make thousands to retry.
            var isSmall = lines.Sum(line => line.Length) < Courier.RequestBytes / 2;
            if (SpoolFolder.IsHeld(file) && delivery.Left.Count == lines.Count && !(mergesHeld && isSmall))
            {
                setAside.Add(file);
                return null;
            }
            held.Append(delivery.Left);
        }
        File.Delete(file);
        return null;
    }
}
