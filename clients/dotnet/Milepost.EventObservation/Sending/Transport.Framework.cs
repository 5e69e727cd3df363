#if NETFRAMEWORK
using System.Net;

namespace Milepost.EventObservation.Sending;

/// <summary>HTTP on .NET Framework, whose HttpClient cannot send without blocking a second thread.</summary>
internal sealed class Transport(Uri server, string token)
{
    private const int Connections = 64;

    public Reply Post(Uri url, string key, byte[] body, TimeSpan timeout)
    {
        var request = WebRequest.CreateHttp(url);
        request.Method = "POST";
        request.ContentType = "application/x-ndjson";
        request.ContentLength = body.Length;
        request.Headers["Authorization"] = $"Bearer {token}";
        request.Headers["Idempotency-Key"] = key;
        request.AllowAutoRedirect = false;
        request.Timeout = request.ReadWriteTimeout = (int)timeout.TotalMilliseconds;
        try
        {
            if (server.IsLoopback)
            {
                request.Proxy = null;
            }

            // The defaults cost each request a round trip and a delayed ACK, and allow two requests at once.
            var point = request.ServicePoint;
            point.Expect100Continue = false;
            point.UseNagleAlgorithm = false;
            point.ConnectionLimit = Math.Max(point.ConnectionLimit, Connections);
            using (var stream = request.GetRequestStream())
            {
                stream.Write(body, 0, body.Length);
            }
            using var response = ResponseTo(request);
            using var reader = new StreamReader(response.GetResponseStream());
            var retryAfter = int.TryParse(response.Headers["Retry-After"], out var seconds) ? seconds : 0;
            return new Reply((int)response.StatusCode, reader.ReadToEnd(), TimeSpan.FromSeconds(retryAfter));
        }
        catch (Exception error) when (error
            is WebException or IOException or System.Net.Sockets.SocketException
            or ObjectDisposedException or OperationCanceledException)
        {
            request.Abort();
            return new Reply(error);
        }
    }

    private static HttpWebResponse ResponseTo(HttpWebRequest request)
    {
        try
        {
            return (HttpWebResponse)request.GetResponse();
        }
        catch (WebException error) when (error.Response is HttpWebResponse response)
        {
            return response;
        }
    }
}
#endif
