using System.Runtime.Serialization;
using Milepost.EventObservation.Json;
using Milepost.EventObservation.Spooling;

namespace Milepost.EventObservation;

/// <summary>A stream that holds events until it flushes them towards a server. Threads may share one.</summary>
[Serializable]
public abstract class ServerEventStream : EventStream
{
    private string connectionString = "";
    private int flushThreshold = 1;

    // An orchestration serializes its variables, streams included, whenever it waits.
    private List<byte[]>? serializedEvents;

    [NonSerialized]
    private Route? route;

    [NonSerialized]
    private EventBuffer buffer;

    private protected ServerEventStream() => buffer = new EventBuffer(this);

    private protected ServerEventStream(string connectionString, int flushThreshold)
        : this()
    {
        FlushThreshold = flushThreshold;
        ConnectionString = connectionString;
    }

    /// <summary>Such as <c>Url=https://milepost:7460;Token=…;Source=erp;Spool=D:\Spool</c>.</summary>
    public string ConnectionString
    {
        get => connectionString;
        set
        {
            route = new Route(Settings.Parse(value ?? ""));
            connectionString = value ?? "";
        }
    }

    /// <summary>The number of events at which the stream flushes by itself, or 0 for never.</summary>
    public int FlushThreshold
    {
        get => flushThreshold;
        set => flushThreshold = value >= 0 ? value : throw new ArgumentOutOfRangeException(nameof(FlushThreshold));
    }

    private protected Sender Sender => CurrentRoute.Sender;

    private protected TimeSpan Patience => TimeoutValue == 0 ? TimeSpan.MaxValue : TimeSpan.FromSeconds(TimeoutValue);

    private Route CurrentRoute => route ??= new Route(Settings.Parse(connectionString));

    /// <inheritdoc/>
    public override void Flush() => Flush(buffer.TakeAll());

    /// <inheritdoc/>
    public override void Clear() => buffer.Clear();

    /// <summary>Leaves in <paramref name="batch"/> only the events that the stream must keep.</summary>
    private protected abstract void Deliver(Batch batch);

    private protected override EventWriter Start(string activity, string id) => new(activity, id, CurrentRoute.Source);

    private protected override void Write(EventWriter made) =>
        Flush(buffer.Add(made.ToLine(), Sender, Rescue.IsExiting ? 1 : flushThreshold));

    private void Flush(Batch? batch)
    {
        if (batch is null)
        {
            return;
        }
        try
        {
            Deliver(batch);
        }
        finally
        {
            buffer.Finish(batch);
        }
    }

    [OnSerializing]
    private void KeepEvents(StreamingContext context) => serializedEvents = buffer.Copy();

    [OnSerialized]
    private void ForgetEvents(StreamingContext context) => serializedEvents = null;

    [OnDeserialized]
    private void RestoreEvents(StreamingContext context)
    {
        buffer = new EventBuffer(this);
        serializedEvents?.ForEach(line => buffer.Add(line, Sender, threshold: 0));
        serializedEvents = null;
    }

    private sealed class Route(Settings settings)
    {
        public string? Source { get; } = settings.Source;

        public Sender Sender { get; } = Sender.For(settings);
    }
}
