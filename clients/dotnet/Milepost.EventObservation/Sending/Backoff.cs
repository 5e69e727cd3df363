namespace Milepost.EventObservation.Sending;

/// <summary>Pauses that double, and are spread so that clients do not all come back at once.</summary>
internal sealed class Backoff
{
    private const double LongestSeconds = 4;
    private const double LongestAskedSeconds = 60;

    private double seconds = 0.05;

    public TimeSpan Next(TimeSpan retryAfter)
    {
        var spread = 0.5 + (Guid.NewGuid().ToByteArray()[0] / 512.0);
        var pause = Math.Max(seconds * spread, Math.Min(retryAfter.TotalSeconds, LongestAskedSeconds));
        seconds = Math.Min(seconds * 2, LongestSeconds);
        return TimeSpan.FromSeconds(pause);
    }
}
