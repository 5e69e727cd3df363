namespace Milepost.EventObservation;

/// <summary>
/// Starts work that lasts as long as the process, without the context of the request that happened to come first.
/// </summary>
internal static class Background
{
    public static void Start(string name, ThreadStart work)
    {
        using var detached = Detach();
        new Thread(work) { Name = name, IsBackground = true }.Start();
    }

    public static Timer Repeat(TimeSpan interval, Action work)
    {
        using var detached = Detach();
        return new Timer(_ => work(), null, interval, interval);
    }

    private static IDisposable? Detach() =>
        ExecutionContext.IsFlowSuppressed() ? null : ExecutionContext.SuppressFlow();
}
