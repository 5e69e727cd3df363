using System.Diagnostics;

namespace Tests;

/// <summary>Orders of three events, each through a new stream, as BAM's users write it.</summary>
internal static class Benchmark
{
    private static readonly TimeSpan Length = TimeSpan.FromSeconds(2);

    public static void Run(Server server)
    {
        Measure(server, isDirect: true, threshold: 1, threads: 1);
        Console.WriteLine("  stream    threshold  threads  events/s  with delivery");
        foreach (var isDirect in new[] { true, false })
        {
            Console.WriteLine(Measure(server, isDirect, threshold: 1, threads: 1));
            Console.WriteLine(Measure(server, isDirect, threshold: 1, threads: 16));
            Console.WriteLine(Measure(server, isDirect, threshold: 100, threads: 1));
        }
    }

    private static string Measure(Server server, bool isDirect, int threshold, int threads)
    {
        using var trial = new Trial(server, $"{Guid.NewGuid():N}");
        var connection = trial.Connection();
        var orders = 0;
        var watch = Stopwatch.StartNew();
        InParallel(threads, _ =>
        {
            while (watch.Elapsed < Length)
            {
                EventStream stream = isDirect
                    ? new DirectEventStream(connection, threshold)
                    : new BufferedEventStream(connection, threshold);
                for (var count = 0; count < threshold; count++)
                {
                    Orders.Sell(stream, trial.Id(Interlocked.Increment(ref orders)));
                }
                stream.Flush();
            }
        });
        var written = orders * 3 / watch.Elapsed.TotalSeconds;
        True(new BufferedEventStream(connection, 0).WaitUntilSent(Timeout.InfiniteTimeSpan));
        var delivered = orders * 3 / watch.Elapsed.TotalSeconds;
        Eventually($"{orders},{orders},{orders * 3}", () => trial.Counts());
        var kind = isDirect ? "direct" : "buffered";
        return $"  {kind,-8}  {threshold,9}  {threads,7}  {written,8:F0}  {delivered,13:F0}";
    }
}
