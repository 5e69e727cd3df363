#if NET
using System.Net.Http;

namespace Milepost.EventObservation.Sending;

/// <summary>HTTP on current .NET.</summary>
internal sealed class Transport(Uri server, string token)
{
    private readonly HttpClient client = new(new SocketsHttpHandler
    {
        AllowAutoRedirect = false,
        UseCookies = false,
        UseProxy = !server.IsLoopback,
        ConnectTimeout = TimeSpan.FromSeconds(10),

        // So that a changed DNS entry is noticed.
        PooledConnectionLifetime = TimeSpan.FromMinutes(5),
    })
    { Timeout = Timeout.InfiniteTimeSpan };

    public Reply Post(Uri url, string key, byte[] body, TimeSpan timeout)
    {
        using var request = new HttpRequestMessage(HttpMethod.Post, url) { Content = new ByteArrayContent(body) };
        request.Content.Headers.ContentType = new("application/x-ndjson");
        request.Headers.TryAddWithoutValidation("Authorization", $"Bearer {token}");
        request.Headers.TryAddWithoutValidation("Idempotency-Key", key);
        using var timer = new CancellationTokenSource(timeout);
        try
        {
            using var response = client.Send(request, timer.Token);
            using var reader = new StreamReader(response.Content.ReadAsStream(timer.Token));
            var retryAfter = response.Headers.RetryAfter?.Delta ?? TimeSpan.Zero;
            return new Reply((int)response.StatusCode, reader.ReadToEnd(), retryAfter);
        }
        catch (OperationCanceledException)
        {
            return new Reply(new TimeoutException("The request timed out."));
        }
        catch (Exception error) when (error is HttpRequestException or IOException)
        {
            return new Reply(error);
        }
    }
}
#endif
