using System.Collections.Concurrent;
using System.Net;
using System.Net.Sockets;
using System.Text;

namespace Tests;

/// <summary>A server that answers as the test says, for what a proxy or an overloaded server does.</summary>
internal sealed class Stub : IDisposable
{
    public const string Receipt = "200 OK\r\n\r\n{\"accepted\":1,\"rejected\":[]}";

    private readonly TcpListener listener = new(IPAddress.Loopback, 0);

    /// <param name="answer">Gives a status, headers and a body for a request, or null to cut the connection.</param>
    public Stub(Func<Request, string?> answer)
    {
        listener.Start();
        Url = $"http://{listener.LocalEndpoint}";
        new Thread(() => Serve(answer)) { IsBackground = true }.Start();
    }

    public string Url { get; }

    public ConcurrentQueue<Request> Requests { get; } = new();

    public void Dispose() => listener.Stop();

    private void Serve(Func<Request, string?> answer)
    {
        try
        {
            while (true)
            {
                using var client = listener.AcceptTcpClient();
                var request = new Request(Requests.Count, new StreamReader(client.GetStream(), Encoding.ASCII));
                Requests.Enqueue(request);
                if (answer(request) is { } reply)
                {
                    var at = reply.IndexOf("\r\n\r\n", StringComparison.Ordinal);
                    var more = $"\r\nConnection: close\r\nContent-Length: {reply.Length - at - 4}";
                    var bytes = Encoding.ASCII.GetBytes($"HTTP/1.1 {reply.Insert(at, more)}");
                    client.GetStream().Write(bytes, 0, bytes.Length);
                }
            }
        }
        catch (Exception error) when (error is SocketException or InvalidOperationException or IOException)
        {
            // The test is over.
        }
    }

    public sealed class Request
    {
        private readonly List<string> head = [];

        public Request(int number, TextReader reader)
        {
            Number = number;
            while (reader.ReadLine() is { Length: > 0 } line)
            {
                head.Add(line);
            }
            var body = new char[int.Parse(Header("Content-Length"))];
            Body = new string(body, 0, reader.ReadBlock(body, 0, body.Length));
        }

        public int Number { get; }

        public string Target => head[0];

        public string Body { get; }

        public int Events => Body.Count(letter => letter == '\n');

        public string Header(string name) =>
            head.Single(line => line.StartsWith($"{name}: ", StringComparison.Ordinal)).Substring(name.Length + 2);
    }
}
