namespace Milepost.EventObservation;

/// <summary>
/// Times that rise by at least a microsecond, even if the system's clock stands still or goes back. They keep calls in
/// order, and keep two equal calls from being taken for one event that was sent twice.
/// </summary>
internal static class Clock
{
    private const long TicksPerMicrosecond = 10;

    private static long last;

    public static DateTime Next()
    {
        var now = DateTime.UtcNow.Ticks / TicksPerMicrosecond;
        while (true)
        {
            var before = Interlocked.Read(ref last);
            var next = Math.Max(now, before + 1);
            if (Interlocked.CompareExchange(ref last, next, before) == before)
            {
                return new DateTime(next * TicksPerMicrosecond, DateTimeKind.Utc);
            }
        }
    }
}
