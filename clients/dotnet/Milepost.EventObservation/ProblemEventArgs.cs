namespace Milepost.EventObservation;

/// <summary>What became of the events that a problem is about.</summary>
public enum ProblemKind
{
    /// <summary>They wait in the spool, since the server is away or the process is ending.</summary>
    Unsent,

    /// <summary>They wait in the spool until someone corrects the token, its rights or the URL.</summary>
    Refused,

    /// <summary>The server keeps them for correction.</summary>
    Rejected,

    /// <summary>The spool cannot be written or read. Flushes go straight to the server meanwhile.</summary>
    SpoolFailed,

    /// <summary>They were never flushed, and in the end neither the spool nor the server took them.</summary>
    Lost,
}

/// <summary>Trouble that no call could throw for.</summary>
public sealed class ProblemEventArgs : EventArgs
{
    internal ProblemEventArgs(ProblemKind kind, string message, IReadOnlyList<Rejection> rejections)
    {
        Kind = kind;
        Message = message;
        Rejections = rejections;
    }

    /// <summary>What became of the events.</summary>
    public ProblemKind Kind { get; }

    /// <summary>Sentences for a log.</summary>
    public string Message { get; }

    /// <summary>Empty, except for <see cref="ProblemKind.Rejected"/>.</summary>
    public IReadOnlyList<Rejection> Rejections { get; }
}
