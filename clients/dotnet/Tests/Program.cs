using System.Diagnostics;
using System.Reflection;

namespace Tests;

/// <summary>Runs each public method of the classes named *Tests, with one server for all.</summary>
internal static class Program
{
    private static int Main(string[] args)
    {
        var code = Run(args);
#if NETFRAMEWORK
        // Mono 6.8 stalls in about one of a hundred exits that follow an HTTP request, with or without this client.
        // This handler runs after the client's, and skips the rest of the shutdown.
        AppDomain.CurrentDomain.ProcessExit += (_, _) => ExitAtOnce(code);
#endif
        return code;
    }

#if NETFRAMEWORK
    [System.Runtime.InteropServices.DllImport("libc", EntryPoint = "_exit")]
    private static extern void ExitAtOnce(int code);
#endif

    private static int Run(string[] args)
    {
        if (args.Length > 1 && args[0] == "child")
        {
            return Child.Act(args[1], args[2], args[3]);
        }
        Environment.SetEnvironmentVariable("MILEPOST_URL", null);
        Environment.SetEnvironmentVariable("MILEPOST_TOKEN", null);
        Console.WriteLine($"On {Child.Runtime}:");
        using var server = new Server();
        if (args.FirstOrDefault() == "bench")
        {
            Benchmark.Run(server);
            return 0;
        }
        var tests = (
            from type in typeof(Program).Assembly.GetTypes()
            where type.Name.EndsWith("Tests", StringComparison.Ordinal)
            from method in type.GetMethods(BindingFlags.Public | BindingFlags.Static)
            where args.All($"{type.Name}.{method.Name}".Contains)
            select method).ToList();
        var failed = tests.Count(test => !Passes(test, server));
        Console.WriteLine($"{tests.Count - failed} passed, {failed} failed");
        return failed == 0 && tests.Count > 0 ? 0 : 1;
    }

    private static bool Passes(MethodInfo test, Server server)
    {
        var name = $"{test.DeclaringType!.Name}.{test.Name}";
        var watch = Stopwatch.StartNew();
        server.Start();
        using var trial = new Trial(server, test.Name);
        try
        {
            test.Invoke(null, [trial]);
            Console.WriteLine($"  ok     {name} ({watch.ElapsedMilliseconds} ms)");
            return true;
        }
        catch (TargetInvocationException error)
        {
            Console.WriteLine($"  FAILED {name}: {error.InnerException}");
            trial.Problems.ToList().ForEach(problem => Console.WriteLine($"    {problem.Kind}: {problem.Message}"));
            return false;
        }
    }
}
