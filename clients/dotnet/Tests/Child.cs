using System.Diagnostics;

namespace Tests;

/// <summary>A second process that uses the client, and ends in some way.</summary>
internal sealed class Child : IDisposable
{
#if NET
    public const string Runtime = "dotnet";
    private const string Extension = ".dll";
#else
    public const string Runtime = "mono";
    private const string Extension = ".exe";
#endif

    private readonly Process process;

    public Child(string program, string[] args, Dictionary<string, string>? environment = null)
    {
        string[] words = [Path.Combine(AppContext.BaseDirectory, program + Extension), .. args];
        var start = new ProcessStartInfo(Runtime, string.Join(" ", words.Select(word => $"\"{word}\"")))
        {
            UseShellExecute = false,
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        environment?.ToList().ForEach(pair => start.Environment[pair.Key] = pair.Value);
        process = Process.Start(start)!;
    }

    public static Child Start(Trial trial, string part, string? connection = null) =>
        new("Tests", ["child", part, connection ?? trial.Connection(), trial.Id(part)]);

    public static string Run(Trial trial, string part, string? connection = null)
    {
        using var child = Start(trial, part, connection);
        return child.Finish();
    }

    public static int Act(string part, string connection, string id)
    {
        EventStream.Problem += (_, problem) => Console.Error.WriteLine($"{problem.Kind}: {problem.Message}");
        var stream = new BufferedEventStream(connection, part is "killed" or "busy" ? 1 : 0);
        switch (part)
        {
            case "sends":
                return stream.WaitUntilSent(Long) ? 0 : 1;
            case "busy":
                id += Guid.NewGuid();
                for (var number = 0; number < 300; number++)
                {
                    Orders.Sell(stream, id + number);
                }
                return 0;
            case "direct":
                Orders.Sell(new DirectEventStream(connection, 0), id);
                return 0;
            case "late":
                AppDomain.CurrentDomain.ProcessExit += (_, _) => Orders.Sell(stream, id);
                return 0;
        }
        Orders.Sell(stream, id);
        if (part is "killed" or "terminated")
        {
            Console.WriteLine("ready");
            Console.ReadLine();
        }
        GC.KeepAlive(stream);
        return part == "crashes" ? throw new InvalidOperationException("on purpose") : 0;
    }

    public void Signal(string name)
    {
        Equal("ready", process.StandardOutput.ReadLine());
        Process.Start("sh", $"-c \"kill -{name} {process.Id}\"")!.WaitForExit();
        True(process.WaitForExit((int)Long.TotalMilliseconds), "the process ignores the signal");
    }

    /// <summary>Its exit code, and what it reported.</summary>
    public string Finish()
    {
        var errors = process.StandardError.ReadToEndAsync();
        True(process.WaitForExit((int)Long.TotalMilliseconds * 2), "the process does not end");
        return $"{process.ExitCode} {errors.Result}".Trim();
    }

    public void Dispose()
    {
        if (!process.HasExited)
        {
            process.Kill();
        }
    }
}
