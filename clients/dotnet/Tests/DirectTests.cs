using System.Threading.Tasks;

namespace Tests;

internal static class DirectTests
{
    public static void RejectsThrowOnceAndCostNoOtherEvent(Trial trial)
    {
        var stream = new DirectEventStream(trial.Connection(), 0);
        stream.UpdateActivity("Order", trial.Id(1), "Amount", "on \"request\"");
        Orders.Sell(stream, trial.Id(1));
        stream.UpdateActivity("Sample", trial.Id(1), "Fraction", double.NaN);
        stream.BeginActivity("Order", null!);
        var error = Throws<RejectedEventsException>(stream.Flush);
        Contains("is not a number", error.Message);
        Equal(3, error.Rejections.Count);
        Contains("\"NaN\"", error.Rejections[1].Event);
        Contains($"\"id\":{error.Rejections[0].Number}", trial.Server.Call($"rejects?q={trial.Name}"));
        stream.Flush();
        Equal("1,1,3", trial.Counts());
    }

    public static void AWrongTokenThrowsAndKeepsTheEvents(Trial trial)
    {
        var stream = new DirectEventStream(trial.Connection("hush"), 0);
        Orders.Sell(stream, trial.Id(1));
        var error = Throws<BAMTraceException>(stream.Flush);
        Contains("401", error.Message);
        Lacks("hush", error.ToString());
        stream.ConnectionString = trial.Connection();
        stream.Flush();
        Equal("1,1,3", trial.Counts());
    }

    public static void AForbiddenActivityHoldsUpNoOther(Trial trial)
    {
        var stream = new DirectEventStream(trial.Connection(trial.Server.TokenToWrite("Order")), 0);
        stream.BeginActivity("Invoice", trial.Id(1));
        Orders.Sell(stream, trial.Id(1));
        Contains("keeps 1 event ", Throws<BAMTraceException>(stream.Flush).Message);
        Equal("1,1,3", trial.Counts());
        stream.Clear();
    }

    public static void AnOutageThrowsOrIsWaitedOut(Trial trial)
    {
        var stream = new DirectEventStream(trial.Connection(), 1) { TimeoutValue = 1 };
        stream.BeginActivity("Order", trial.Id(1));
        trial.Server.Kill();
        Contains("does not answer", Throws<BAMTraceException>(() => stream.EndActivity("Order", trial.Id(1))).Message);
        stream.TimeoutValue = 0;
        var selling = Task.Run(() => Orders.Sell(stream, trial.Id(2)));
        trial.Server.Start();
        True(selling.Wait(Long));
        Equal("2,2,5", trial.Counts());
    }

    public static void ThreadsShareAStream(Trial trial)
    {
        var stream = new DirectEventStream(trial.Connection(), 7);
        InParallel(8, thread =>
        {
            for (var number = 0; number < 10; number++)
            {
                Orders.Sell(stream, trial.Id($"{thread}-{number}"));
            }
            stream.Flush();
            Equal("30", trial.Server.Sql($"select sum(_events) from Order where _id like '{trial.Id(thread)}-%'"));
        });
    }

    public static void RetriesRepeatTheKeyAndTheBody(Trial trial)
    {
        string?[] answers = ["429 Busy\r\nRetry-After: 0\r\n\r\n", "503 Busy\r\n\r\n", null, Stub.Receipt];
        using var stub = new Stub(request => answers[Math.Min(request.Number, 3)]);
        var stream = new DirectEventStream(trial.Connection(url: $"{stub.Url}/bam"), 1);
        stream.BeginActivity("Order", "1");
        Equal(4, stub.Requests.Count);
        Equal(1, stub.Requests.Select(request => request.Header("Idempotency-Key") + request.Body).Distinct().Count());
        Contains("POST /bam/api/v1/events?mode=direct ", stub.Requests.First().Target);
        stream.BeginActivity("Order", "1");
        Equal(2, stub.Requests.Select(request => request.Header("Idempotency-Key")).Distinct().Count());
    }

    public static void OnlyAReceiptCounts(Trial trial)
    {
        string[] answers =
            ["200 OK\r\n\r\n<p>Sign in</p>", "200 OK\r\n\r\n{\"a\":", "302 Found\r\nLocation: /in\r\n\r\n"];
        using var stub = new Stub(request => answers[request.Number]);
        var stream = new DirectEventStream(trial.Connection(url: stub.Url), 0);
        stream.BeginActivity("Order", "1");
        foreach (var _ in answers)
        {
            Contains("check the Url", Throws<BAMTraceException>(stream.Flush).Message);
        }
        stream.Clear();
    }

    public static void ASilentServerTimesOut(Trial trial)
    {
        using var over = new ManualResetEventSlim();
        using var stub = new Stub(_ => over.Wait(Long) ? null : Stub.Receipt);
        var stream = new DirectEventStream(trial.Connection(url: stub.Url), 1) { TimeoutValue = 1 };
        Contains("does not answer", Throws<BAMTraceException>(() => stream.BeginActivity("Order", "1")).Message);
        over.Set();
        stream.Clear();
    }

    public static void ALargeFlushIsCutToFit(Trial trial)
    {
        const int Limit = 300_000;
        using var stub = new Stub(request => request.Body.Length > Limit ? "413 Too large\r\n\r\n" : Stub.Receipt);
        var stream = new DirectEventStream(trial.Connection(url: stub.Url), 0);
        for (var number = 0; number < 300; number++)
        {
            stream.AddReference("Order", $"{number}", "Body", "Message", "", new string('x', 10_000));
        }
        stream.Flush();
        True(stub.Requests.All(request => request.Body.Length <= 1 << 20));
        Equal(300, stub.Requests.Where(request => request.Body.Length <= Limit).Sum(request => request.Events));
    }
}
