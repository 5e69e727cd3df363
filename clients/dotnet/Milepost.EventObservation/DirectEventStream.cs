namespace Milepost.EventObservation;

/// <summary>
/// A flush returns when its events are visible to every read. If it fails, it throws a
/// <see cref="BAMTraceException"/>, and the stream keeps what the server did not take.
/// </summary>
[Serializable]
public class DirectEventStream : ServerEventStream
{
    /// <summary>Flushes each event, to the server that the environment or a later connection string names.</summary>
    public DirectEventStream()
    {
    }

    /// <summary>Does not contact the server yet.</summary>
    public DirectEventStream(string connectionString, int flushThreshold)
        : base(connectionString, flushThreshold)
    {
    }

    private protected override void Deliver(Batch batch)
    {
        var delivery = Sender.Courier.Deliver(batch.Lines, "direct", Patience);
        batch.Lines = delivery.Left;
        if (delivery.Failure is { } failure)
        {
            // One call throws one exception, and the rejects will not come up again.
            Problems.ReportRejected(delivery.Rejections);
            throw new BAMTraceException(
                $"{failure} The stream keeps {Problems.Events(batch.Lines.Count)} for the next Flush.", delivery.Cause);
        }
        if (delivery.Rejections.Count > 0)
        {
            throw new RejectedEventsException(delivery.Rejections);
        }
    }
}
