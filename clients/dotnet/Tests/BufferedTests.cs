using System.Runtime.CompilerServices;

namespace Tests;

internal static class BufferedTests
{
    public static void NothingIsLostWhenTheServerIsKilledMidway(Trial trial)
    {
        var sales = new BufferedEventStream(trial.Connection(), 1);
        var shipping = new BufferedEventStream(trial.Connection(), 5);
        void Trade(int from) => InParallel(4, thread =>
        {
            for (var number = from + thread; number < from + 100; number += 4)
            {
                Orders.Ship(shipping, trial.Id($"ship-{number}"));
                Orders.Sell(sales, trial.Id(number), trial.Id($"ship-{number}"));
            }
        });

        Trade(0);
        True(sales.WaitUntilSent(Long));
        InParallel(2, job => (job == 0 ? () => Trade(100) : (Action)trial.Server.Kill)());
        Trade(200);
        trial.Await(ProblemKind.Unsent, trial.Spool);
        True(!sales.WaitUntilSent(TimeSpan.FromMilliseconds(100)));
        trial.Server.Start();
        Trade(300);
        shipping.Flush();
        Eventually("400,400,2400", () => trial.Counts());
        Equal("400,500", trial.Select("count(Shipped), cast(sum(Amount) as integer)"));
        Eventually(0, () => trial.SpoolFiles.Length);
    }

    public static void ALaterProcessSendsWhatEarlierOnesLeft(Trial trial)
    {
        trial.Server.Kill();
        Contains("The process is ending", Child.Run(trial, "returns"));
        Child.Run(trial, "direct");
        Child.Run(trial, "late");
        Contains("on purpose", Child.Run(trial, "crashes"));
        var orders = 5;
#if NET
        using var terminated = Child.Start(trial, "terminated");
        terminated.Signal("TERM");
        orders++;
#endif
        using var killed = Child.Start(trial, "killed");
        killed.Signal("KILL");

        // As after a power cut in the middle of a write.
        File.AppendAllText(trial.SpoolFiles.Max()!, "{\"activity\":\"Ord");
        Lacks(Server.AdminToken, string.Concat(trial.SpoolFiles.Select(file => file + File.ReadAllText(file))));
        trial.Server.Start();
        Equal("0", Child.Run(trial, "sends"));
        Eventually($"{orders},{orders},{orders * 3}", () => trial.Counts());
        Equal(0, trial.SpoolFiles.Length);
    }

    public static void ProcessesShareASpool(Trial trial)
    {
        var children = new[] { Child.Start(trial, "busy"), Child.Start(trial, "busy") };
        var stream = new BufferedEventStream(trial.Connection(), 0);
        var finished = 0;
        InParallel(3, job =>
        {
            if (job < 2)
            {
                using var child = children[job];
                try
                {
                    Lacks("Lost", child.Finish());
                }
                finally
                {
                    Interlocked.Increment(ref finished);
                }
            }

            // Each wait takes the children's open files from under them.
            while (job == 2 && Volatile.Read(ref finished) < 2)
            {
                stream.WaitUntilSent(Long);
                Thread.Sleep(1);
            }
        });
        True(stream.WaitUntilSent(Long));
        Eventually("600,600,1800", () => trial.Counts());
    }

    public static void ADroppedStreamIsFlushedAndLetGo(Trial trial)
    {
        // On a thread of its own, since Mono takes whatever is left on a stack for a reference.
        WeakReference? stream = null;
        var thread = new Thread(() => stream = Drop(trial));
        thread.Start();
        thread.Join();
        Eventually("1,1,3", () =>
        {
            GC.Collect();
            return trial.Counts();
        });
        True(!stream!.IsAlive);
    }

    public static void RejectsAreReportedPastABrokenHandler(Trial trial)
    {
        static void Broken(object? sender, ProblemEventArgs problem) => throw new InvalidOperationException();
        EventStream.Problem += Broken;
        var stream = new BufferedEventStream(trial.Connection(), 1);
        stream.UpdateActivity("Order", trial.Id(1), "Cty", "Redmond");
        Orders.Sell(stream, trial.Id(1));
        True(stream.WaitUntilSent(Long));
        EventStream.Problem -= Broken;
        Contains(trial.Id(1), trial.Await(ProblemKind.Rejected, "Cty").Rejections.Single().Event);
        Eventually("1,1,3", () => trial.Counts());
    }

    public static void AWrongTokenKeepsTheFiles(Trial trial)
    {
        var reported = Child.Run(trial, "returns", trial.Connection("hush"));
        Contains("The process is ending", reported);
        Lacks("hush", reported);
        var stream = new BufferedEventStream(trial.Connection("hush"), 1);
        Contains("401", trial.Await(ProblemKind.Refused, trial.Spool).Message);
        Orders.Sell(stream, trial.Id(2));
        Equal("0,0,0", trial.Counts());
        Equal("0", Child.Run(trial, "sends"));
        Eventually("2,2,6", () => trial.Counts());
    }

    public static void AForbiddenActivityIsHeldAndBlocksNothing(Trial trial)
    {
        var stream = new BufferedEventStream(trial.Connection(trial.Server.TokenToWrite("Order")), 0);
        for (var number = 0; number < 6; number++)
        {
            stream.BeginActivity("Invoice", trial.Id(number));
            Orders.Sell(stream, trial.Id(number));
            True(!stream.WaitUntilSent(Long));
        }
        Contains("403", trial.Await(ProblemKind.Refused, trial.Spool).Message);
        Eventually("6,6,18", () => trial.Counts());
        Equal("0,0,0", trial.Counts("Invoice"));
        True(trial.SpoolFiles.Length <= 2, "held files pile up");
        Equal("0", Child.Run(trial, "sends"));
        Eventually("6,0,6", () => trial.Counts("Invoice"));
    }

    public static void ServersShareASpoolButNoEvents(Trial trial)
    {
        using var stub = new Stub(_ => "503 Away\r\n\r\n");
        Child.Run(trial, "returns", trial.Connection(url: stub.Url));
        Equal("0", Child.Run(trial, "sends"));
        Equal("0,0,0", trial.Counts());
        Equal(1, trial.SpoolFiles.Length);
    }

    public static void WithoutASpoolFlushesGoToTheServer(Trial trial)
    {
        File.WriteAllText(trial.Spool, "a file where the folder should be");
        var stream = new BufferedEventStream(trial.Connection(), 1);
        Orders.Sell(stream, trial.Id(1));
        trial.Await(ProblemKind.SpoolFailed, trial.Spool);
        Eventually("1,1,3", () => trial.Counts());
        Contains("Lost: Lost 3 events", Child.Run(trial, "returns", trial.Connection("wrong")));

        stream.ConnectionString = trial.Connection("wrong");
        Throws<BAMTraceException>(() => stream.BeginActivity("Order", trial.Id(2)));
        stream.ConnectionString = trial.Connection();
        File.Delete(trial.Spool);
        True(stream.WaitUntilSent(Long));
        Eventually("2,1,4", () => trial.Counts());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference Drop(Trial trial)
    {
        var stream = new BufferedEventStream(trial.Connection(), 10);
        Orders.Sell(stream, trial.Id(1));
        return new WeakReference(stream);
    }
}
