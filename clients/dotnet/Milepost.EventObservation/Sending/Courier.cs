using System.Security.Cryptography;
using Milepost.EventObservation.Json;

namespace Milepost.EventObservation.Sending;

/// <summary>Takes events to one server: cuts them into requests, retries, and sets apart what it refuses.</summary>
internal sealed class Courier(Uri server, string token)
{
    /// <summary>Far under the server's limits, and under the 1 MiB that many proxies take.</summary>
    public const int RequestBytes = 1_000_000;

    // The server may wait two minutes for a direct request to become visible.
    private static readonly TimeSpan LongestAttempt = TimeSpan.FromSeconds(150);
    private static readonly TimeSpan ShortestAttempt = TimeSpan.FromMilliseconds(250);

    private readonly Transport transport = new(server, token);

    public Uri Server => server;

    /// <summary>Each request is tried for as long as <paramref name="patience"/>.</summary>
    public Delivery Deliver(List<byte[]> lines, string mode, TimeSpan patience, bool retry = true)
    {
        var delivery = new Delivery(server);
        var url = new Uri(server, $"api/v1/events?mode={mode}");
        foreach (var request in Requests(lines))
        {
            Send(request, delivery, part => Post(url, Join(part), new Deadline(patience), retry));
        }
        return delivery;
    }

    public static byte[] Join(List<byte[]> lines)
    {
        var joined = new byte[lines.Sum(line => line.Length)];
        var at = 0;
        foreach (var line in lines)
        {
            line.CopyTo(joined, at);
            at += line.Length;
        }
        return joined;
    }

    /// <summary>An event that is over <see cref="RequestBytes"/> goes alone.</summary>
    public static IEnumerable<List<byte[]>> Requests(IEnumerable<byte[]> lines)
    {
        var request = new List<byte[]>();
        var bytes = 0;
        foreach (var line in lines)
        {
            if (bytes > 0 && bytes + line.Length > RequestBytes)
            {
                yield return request;
                request = [];
                bytes = 0;
            }
            request.Add(line);
            bytes += line.Length;
        }
        if (bytes > 0)
        {
            yield return request;
        }
    }

    private static void Send(List<byte[]> lines, Delivery delivery, Func<List<byte[]>, Reply> post)
    {
        if (delivery.IsStopped)
        {
            delivery.Left.AddRange(lines);
            return;
        }
        var reply = post(lines);
        if (reply.Verdict == Verdict.Taken)
        {
            delivery.Rejections.AddRange(reply.Rejections(lines));
        }
        else if (reply.Verdict == Verdict.Refused && Parts(lines, reply.Status) is { Count: > 1 } parts)
        {
            parts.ForEach(part => Send(part, delivery, post));
        }
        else
        {
            delivery.Left.AddRange(lines);
            delivery.Obstacle = reply;
        }
    }

    // One event for an activity that the token may not write has the whole request refused.
    private static List<List<byte[]>> Parts(List<byte[]> lines, int status) =>
        status == 413 && lines.Count > 1
            ? [[.. lines.Take(lines.Count / 2)], [.. lines.Skip(lines.Count / 2)]]
            : [.. lines.GroupBy(EventWriter.ActivityOf).Select(group => group.ToList())];

    private Reply Post(Uri url, byte[] body, Deadline deadline, bool retry)
    {
        // Events with times are safe to resend as they are. The key keeps rejects from doubling too, and being the
        // body's hash, it is the same in a later process.
        using var hash = SHA256.Create();
        var key = Convert.ToBase64String(hash.ComputeHash(body));
        var backoff = new Backoff();
        while (true)
        {
            var time = deadline.LeftUpTo(LongestAttempt);
            var reply = transport.Post(url, key, body, time > ShortestAttempt ? time : ShortestAttempt);
            if (reply.Verdict != Verdict.Away || !retry || deadline.HasPassed || reply.RetryAfter > deadline.Left)
            {
                return reply;
            }
            Thread.Sleep(deadline.LeftUpTo(backoff.Next(reply.RetryAfter)));
        }
    }
}
