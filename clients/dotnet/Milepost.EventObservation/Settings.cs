using System.Data.Common;

namespace Milepost.EventObservation;

/// <summary>A connection string, parsed. Its errors quote nothing from it, since any part may be the token.</summary>
internal sealed class Settings
{
    private const string Remedy = "Write it like \"Url=https://milepost:7460;Token=...\".";

    private static readonly string[] Keys = ["url", "token", "source", "spool"];

    private static readonly string[] SqlServerKeys =
        ["data source", "server", "initial catalog", "database", "integrated security", "trusted_connection"];

    private Settings(Uri url, string token, string? source, string? spool)
    {
        Url = url;
        Token = token;
        Source = source;
        Spool = spool;
    }

    /// <summary>Ends with a slash.</summary>
    public Uri Url { get; }

    public string Token { get; }

    public string? Source { get; }

    public string? Spool { get; }

    public static Settings Parse(string connectionString)
    {
        var pairs = new DbConnectionStringBuilder();
        try
        {
            pairs.ConnectionString = connectionString;
        }
        catch (ArgumentException)
        {
            throw Mistake("is not a list of Key=value.");
        }
        if (SqlServerKeys.Any(pairs.ContainsKey))
        {
            throw Mistake("is one for SQL Server, but events go to a Milepost server and not to BAM's databases.");
        }
        if (pairs.Count > Keys.Count(pairs.ContainsKey))
        {
            throw Mistake("has a key other than Url, Token, Source and Spool.");
        }

        string? Get(string key) => pairs.TryGetValue(key, out var value) ? Given((string)value) : null;
        var url = Get("url") ?? Given(Environment.GetEnvironmentVariable("MILEPOST_URL"))
            ?? throw Mistake("has no Url, and MILEPOST_URL is not set.");
        if (!Uri.TryCreate(url.TrimEnd('/') + "/", UriKind.Absolute, out var root)
            || root.Scheme is not ("http" or "https")
            || root.UserInfo + root.Query + root.Fragment != "")
        {
            throw Mistake("needs a Url that starts with https:// or http://, and has no user name or query.");
        }
        var token = Get("token") ?? Given(Environment.GetEnvironmentVariable("MILEPOST_TOKEN"))
            ?? throw Mistake("has no Token, and MILEPOST_TOKEN is not set. `milepost token create` makes one.");
        if (token.Any(letter => letter is < ' ' or > '~'))
        {
            throw Mistake("needs a Token of printable ASCII characters.");
        }
        var spool = Get("spool") is { } path ? Path.GetFullPath(Environment.ExpandEnvironmentVariables(path)) : null;
        return new Settings(root, token, Get("source"), spool);
    }

    private static string? Given(string? text) => string.IsNullOrWhiteSpace(text) ? null : text!.Trim();

    private static ArgumentException Mistake(string what) => new($"The connection string {what} {Remedy}");
}
