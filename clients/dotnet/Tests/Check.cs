using System.Diagnostics;

namespace Tests;

internal static class Check
{
    /// <summary>Only a failing test waits this long.</summary>
    public static readonly TimeSpan Long = TimeSpan.FromSeconds(30);

    public static void Equal<T>(T expected, T actual) =>
        True(Equals(expected, actual), $"expected <{expected}>, got <{actual}>");

    public static void Contains(string part, string text) => True(text.Contains(part), $"no <{part}> in <{text}>");

    public static void Lacks(string part, string text) => True(!text.Contains(part), $"<{part}> in <{text}>");

    public static void True(bool holds, string otherwise = "expected true")
    {
        if (!holds)
        {
            throw new InvalidOperationException(otherwise);
        }
    }

    public static T Throws<T>(Action action)
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T error) when (error.GetType() == typeof(T))
        {
            return error;
        }
        throw new InvalidOperationException($"expected {typeof(T).Name}");
    }

    public static void Eventually<T>(T expected, Func<T> read)
    {
        var watch = Stopwatch.StartNew();
        var actual = read();
        for (; !Equals(expected, actual) && watch.Elapsed < Long; actual = read())
        {
            Thread.Sleep(50);
        }
        Equal(expected, actual);
    }

    public static void InParallel(int threads, Action<int> work) =>
        System.Threading.Tasks.Task.WaitAll([.. Enumerable.Range(0, threads).Select(number =>
            System.Threading.Tasks.Task.Factory.StartNew(
                () => work(number), System.Threading.Tasks.TaskCreationOptions.LongRunning))]);
}
