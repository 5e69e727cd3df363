using System.Runtime.Serialization;

namespace Milepost.EventObservation;

/// <summary>The server rejected some events and keeps them for correction. It accepted the rest of the flush.</summary>
[Serializable]
public sealed class RejectedEventsException : BAMTraceException
{
    internal RejectedEventsException(IReadOnlyList<Rejection> rejections)
        : base(Rejection.Describe(rejections)) => Rejections = rejections.ToArray();

#if NETFRAMEWORK
    private RejectedEventsException(SerializationInfo info, StreamingContext context)
        : base(info, context) => Rejections = (Rejection[])info.GetValue(nameof(Rejections), typeof(Rejection[]));
#endif

    /// <summary>Each rejected event.</summary>
    public IReadOnlyList<Rejection> Rejections { get; }

#if NETFRAMEWORK
    /// <inheritdoc/>
    public override void GetObjectData(SerializationInfo info, StreamingContext context)
    {
        base.GetObjectData(info, context);
        info.AddValue(nameof(Rejections), Rejections);
    }
#endif
}
