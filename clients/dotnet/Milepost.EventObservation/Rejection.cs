namespace Milepost.EventObservation;

/// <summary>An event that the server did not accept, and keeps for correction.</summary>
[Serializable]
public sealed class Rejection
{
    internal Rejection(long number, string error, string sent)
    {
        Number = number;
        Error = error;
        Event = sent;
    }

    /// <summary>The number that <c>milepost rejects replay</c> takes.</summary>
    public long Number { get; }

    /// <summary>What is wrong, in the server's words.</summary>
    public string Error { get; }

    /// <summary>The event's JSON.</summary>
    public string Event { get; }

    internal static string Describe(IReadOnlyList<Rejection> rejections) =>
        $"The server rejected {Problems.Events(rejections.Count)}; see `milepost rejects`. " +
        string.Join(" ", rejections.Take(3).Select(rejection => $"Reject {rejection.Number}: {rejection.Error}."));
}
