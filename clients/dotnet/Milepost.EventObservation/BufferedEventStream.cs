namespace Milepost.EventObservation;

/// <summary>
/// A flush returns when its events are synced to the spool on this machine's disk, from where a background thread
/// sends them. What goes wrong after that comes as <see cref="EventStream.Problem"/>.
/// </summary>
[Serializable]
public class BufferedEventStream : ServerEventStream
{
    /// <summary>Flushes each event, for the server that the environment or a later connection string names.</summary>
    public BufferedEventStream()
    {
    }

    /// <summary>Starts sending what earlier processes left in the spool.</summary>
    public BufferedEventStream(string connectionString, int flushThreshold)
        : base(connectionString, flushThreshold)
    {
    }

    /// <summary>Has no effect, since events are ordered by their times and not by their streams.</summary>
    public Guid StreamID { get; set; } = Guid.NewGuid();

    /// <summary>Flushes, and waits for the server to take what is in the spool.</summary>
    /// <returns>False if the time ran out, or if the spool holds events that the server refuses.</returns>
    public bool WaitUntilSent(TimeSpan timeout)
    {
        Flush();
        return Sender.WaitUntilSent(timeout == Timeout.InfiniteTimeSpan ? TimeSpan.MaxValue : timeout);
    }

    private protected override void Deliver(Batch batch)
    {
        var delivery = Sender.Store(batch.Lines, Patience);
        batch.Lines = delivery.Left;
        if (delivery.Failure is { } failure)
        {
            throw new BAMTraceException(
                $"The spool cannot be written. {failure} " +
                $"The stream keeps {Problems.Events(batch.Lines.Count)} for the next Flush.",
                delivery.Cause);
        }
    }
}
