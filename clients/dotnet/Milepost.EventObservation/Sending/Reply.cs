using System.Text;
using Milepost.EventObservation.Json;

namespace Milepost.EventObservation.Sending;

internal enum Verdict
{
    /// <summary>The server has every event, as accepted or as a reject.</summary>
    Taken,

    /// <summary>The same request may soon succeed.</summary>
    Away,

    /// <summary>No request will succeed with this URL and token.</summary>
    Denied,

    /// <summary>Other events may succeed.</summary>
    Refused,
}

/// <summary>What came of one request.</summary>
internal sealed class Reply
{
    private readonly Dictionary<string, object?> fields = [];

    public Reply(int status, string body, TimeSpan retryAfter)
    {
        fields = JsonReader.ReadObject(body);
        Status = status;
        RetryAfter = retryAfter;
    }

    public Reply(Exception cause) => Cause = cause;

    /// <summary>0 if there was no answer.</summary>
    public int Status { get; }

    public TimeSpan RetryAfter { get; }

    public Exception? Cause { get; }

    public Verdict Verdict => Status switch
    {
        // Only a receipt counts: a proxy's sign-in page comes with 200 too.
        200 or 422 when Field(fields, "accepted") is long && Field(fields, "rejected") is List<object?> =>
            Verdict.Taken,
        0 or 408 or 429 or 502 or 503 or 504 => Verdict.Away,
        < 400 or 401 or 404 or 405 or 407 => Verdict.Denied,
        _ => Verdict.Refused,
    };

    public IEnumerable<Rejection> Rejections(List<byte[]> sent) =>
        from rejected in ((List<object?>)fields["rejected"]!).OfType<Dictionary<string, object?>>()
        let line = Field(rejected, "line") is long number ? sent.ElementAtOrDefault((int)number - 1) : null
        select new Rejection(
            Field(rejected, "reject") as long? ?? 0,
            Field(rejected, "error") as string ?? "",
            Encoding.UTF8.GetString(line ?? []).TrimEnd());

    /// <summary>Why the events were not taken. It quotes no foreign page, which might echo the token.</summary>
    public string Describe(Uri server) =>
        Cause is not null ? $"{server} does not answer: {Cause.GetBaseException().Message.TrimEnd('.')}."
        : Field(fields, "detail") is string detail ? $"{server} answers {Status}: {detail.TrimEnd('.')}."
        : Verdict == Verdict.Denied ? $"{server} answers {Status}, and not as a Milepost server does; check the Url."
        : $"{server} answers {Status}.";

    private static object? Field(Dictionary<string, object?> of, string name) =>
        of.TryGetValue(name, out var value) ? value : null;
}
