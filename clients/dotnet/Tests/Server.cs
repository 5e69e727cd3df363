using System.Diagnostics;
using System.Net;
using System.Net.Http;
using System.Net.Sockets;
using System.Text.RegularExpressions;

namespace Tests;

/// <summary>The real server, which keeps its port and its data when it is killed and started again.</summary>
internal sealed class Server : IDisposable
{
    public const string AdminToken = "secret-of-the-admin";

    private const string Definitions = """
        [activities.Invoice.items]
        Total = "decimal"

        [activities.Sample]
        zone = "Asia/Tokyo"

        [activities.Sample.items]
        Moment = "milestone"
        Words = "text"
        Whole = "integer"
        Exact = "decimal"
        Fraction = "float"
        Flag = "boolean"
        """;

    private readonly HttpClient client = new(new HttpClientHandler { UseProxy = false });
    private readonly int port = FreePort();
    private Process? process;

    public Server()
    {
        Directory.CreateDirectory(Folder);
        client.DefaultRequestHeaders.Add("Authorization", $"Bearer {AdminToken}");
        client.DefaultRequestHeaders.ConnectionClose = true;
        try
        {
            Start();
            var order = File.ReadAllText(Path.Combine(AppContext.BaseDirectory, "order.toml"));
            Call("definitions", $$"""{"files":[{"name":"test.toml","text":{{Quote(order + Definitions)}}}]}""");
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    public string Folder { get; } = Path.Combine(Path.GetTempPath(), $"milepost-{Guid.NewGuid():N}");

    public string Url => $"http://127.0.0.1:{port}";

    public void Start()
    {
        if (process is not null)
        {
            return;
        }
        var program = Environment.GetEnvironmentVariable("MILEPOST_PROGRAM")!;
        var start = new ProcessStartInfo(program, $"serve --data \"{Folder}/data\" --listen 127.0.0.1:{port}")
        {
            UseShellExecute = false,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            Environment = { ["MILEPOST_ADMIN_TOKEN"] = AdminToken, ["XDG_STATE_HOME"] = Folder },
        };
        process = Process.Start(start)!;
        process.BeginOutputReadLine();
        var log = process.StandardError.ReadToEndAsync();
        Eventually(true, () => process.HasExited ? throw new InvalidOperationException(log.Result) : IsUp());
    }

    public void Kill()
    {
        if (process is { HasExited: false })
        {
            process.Kill();
            process.WaitForExit();
        }
        process = null;
    }

    /// <summary>The rows as CSV, parted by " | ".</summary>
    public string Sql(string query)
    {
        var table = Call("sql", $$"""{"sql":{{Quote(query)}},"format":"raw-csv"}""");
        return string.Join(" | ", table.Split(['\r', '\n'], StringSplitOptions.RemoveEmptyEntries).Skip(1));
    }

    public string TokenToWrite(string activity)
    {
        var created = Call("tokens", $$$"""{"name":"test","rights":{"write":["{{{activity}}}"]}}""");
        return Regex.Match(created, "\"token\":\"([^\"]+)\"").Groups[1].Value;
    }

    public string Call(string route, string? json = null)
    {
        var url = $"{Url}/api/v1/{route}";
        using var reply = (json is null ? client.GetAsync(url) : client.PostAsync(url, new StringContent(json))).Result;
        var text = reply.Content.ReadAsStringAsync().Result;
        True(reply.IsSuccessStatusCode, text);
        return text;
    }

    public void Dispose()
    {
        Kill();
        Directory.Delete(Folder, recursive: true);
    }

    private static string Quote(string text) =>
        $"\"{text.Replace("\\", "\\\\").Replace("\"", "\\\"").Replace("\n", "\\n")}\"";

    private static int FreePort()
    {
        using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        return ((IPEndPoint)socket.LocalEndPoint!).Port;
    }

    private bool IsUp()
    {
        try
        {
            using var reply = client.GetAsync($"{Url}/healthz").Result;
            return reply.IsSuccessStatusCode;
        }
        catch (AggregateException)
        {
            return false;
        }
    }
}
