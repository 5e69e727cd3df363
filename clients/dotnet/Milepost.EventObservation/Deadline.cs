using System.Diagnostics;

namespace Milepost.EventObservation;

/// <summary>A length of time that runs down, whatever the system's clock does.</summary>
internal sealed class Deadline(TimeSpan length)
{
    private readonly Stopwatch watch = Stopwatch.StartNew();

    public TimeSpan Left => watch.Elapsed is var spent && spent < length ? length - spent : TimeSpan.Zero;

    public bool HasPassed => Left == TimeSpan.Zero;

    public TimeSpan LeftUpTo(TimeSpan most) => Left is var left && left < most ? left : most;

    /// <summary>Waits on a monitor that the caller holds, and tells whether the condition came true in time.</summary>
    public bool WaitFor(object gate, Func<bool> condition)
    {
        while (!condition())
        {
            if (HasPassed)
            {
                return false;
            }
            Monitor.Wait(gate, LeftUpTo(TimeSpan.FromHours(1)) + TimeSpan.FromMilliseconds(1));
        }
        return true;
    }
}
