namespace Milepost.EventObservation;

/// <summary>A flush failed. It has the name of BAM's exception, so that existing handlers compile.</summary>
[Serializable]
public class BAMTraceException : Exception
{
    /// <summary>Takes the message, and the error behind it if there is one.</summary>
    public BAMTraceException(string message, Exception? innerException = null)
        : base(message, innerException)
    {
    }

#if NETFRAMEWORK
    /// <summary>Lets it cross from one AppDomain to another.</summary>
    protected BAMTraceException(
        System.Runtime.Serialization.SerializationInfo info, System.Runtime.Serialization.StreamingContext context)
        : base(info, context)
    {
    }
#endif
}
