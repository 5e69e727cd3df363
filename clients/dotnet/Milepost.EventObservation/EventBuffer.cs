using Milepost.EventObservation.Spooling;

namespace Milepost.EventObservation;

/// <summary>The events of one flush, each a line of UTF-8.</summary>
internal sealed class Batch(List<byte[]> lines, long oldest)
{
    public List<byte[]> Lines { get; set; } = lines;

    /// <summary>None of its events has a lower number in the stream.</summary>
    public long Oldest => oldest;
}

/// <summary>
/// One stream's events that are not durable yet. It outlives a stream that is dropped with events in it. No lock is
/// held during a flush, so threads that share a stream flush side by side.
/// </summary>
internal sealed class EventBuffer(object stream)
{
    private readonly object gate = new();
    private readonly WeakReference owner = new(stream);
    private readonly List<Batch> flushing = [];
    private List<byte[]> waiting = [];
    private long added;
    private long oldestWaiting;

    /// <summary>Where the events go if the stream never flushes them. Set by the first event.</summary>
    public Sender? Sender { get; private set; }

    public bool IsAbandoned => !owner.IsAlive;

    /// <summary>Gives a batch to flush and <see cref="Finish"/> if the threshold is reached.</summary>
    public Batch? Add(byte[] line, Sender sender, int threshold)
    {
        lock (gate)
        {
            Sender = sender;
            if (waiting.Count == 0 && flushing.Count == 0)
            {
                Rescue.Watch(this);
            }
            oldestWaiting = waiting.Count == 0 ? added : oldestWaiting;
            added++;
            waiting.Add(line);
            return threshold > 0 && waiting.Count >= threshold ? TakeWaiting() : null;
        }
    }

    /// <summary>First waits for other threads' flushes that carry events from before this call, and may fail.</summary>
    public Batch? TakeAll()
    {
        lock (gate)
        {
            var mark = added;
            while (flushing.Any(batch => batch.Oldest < mark))
            {
                Monitor.Wait(gate);
            }
            return TakeWaiting();
        }
    }

    public Batch? TakeWaiting()
    {
        lock (gate)
        {
            if (waiting.Count == 0)
            {
                return null;
            }
            var batch = new Batch(waiting, oldestWaiting);
            flushing.Add(batch);
            waiting = [];
            return batch;
        }
    }

    /// <summary>Takes back the events that are left in the batch.</summary>
    public void Finish(Batch batch)
    {
        lock (gate)
        {
            flushing.Remove(batch);
            if (batch.Lines.Count > 0)
            {
                oldestWaiting = waiting.Count == 0 ? batch.Oldest : Math.Min(oldestWaiting, batch.Oldest);
                waiting.InsertRange(0, batch.Lines);
            }
            Monitor.PulseAll(gate);
            ReleaseIfEmpty();
        }
    }

    public void Clear()
    {
        lock (gate)
        {
            waiting = [];
            ReleaseIfEmpty();
        }
    }

    public List<byte[]> Copy()
    {
        lock (gate)
        {
            return [.. flushing.SelectMany(batch => batch.Lines), .. waiting];
        }
    }

    private void ReleaseIfEmpty()
    {
        if (waiting.Count == 0 && flushing.Count == 0)
        {
            Rescue.Release(this);
        }
    }
}
