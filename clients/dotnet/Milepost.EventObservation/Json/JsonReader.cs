using System.Globalization;
using System.Text;

namespace Milepost.EventObservation.Json;

/// <summary>
/// Reads the server's replies, since .NET Framework has no light JSON parser. Values come as dictionaries, lists,
/// strings and longs. Any other value comes as null.
/// </summary>
internal sealed class JsonReader
{
    private const int MaxDepth = 16;

    private readonly string text;
    private int at;

    private JsonReader(string text) => this.text = text;

    /// <summary>Empty if the text is no JSON object.</summary>
    public static Dictionary<string, object?> ReadObject(string text)
    {
        try
        {
            return new JsonReader(text).Value(depth: 0) as Dictionary<string, object?> ?? [];
        }
        catch (FormatException)
        {
            return [];
        }
    }

    private object? Value(int depth)
    {
        Require(depth < MaxDepth);
        if (Skip('{'))
        {
            var fields = new Dictionary<string, object?>();
            Each('}', () =>
            {
                Require(Skip('"'));
                var name = RestOfString();
                Require(Skip(':'));
                fields[name] = Value(depth + 1);
            });
            return fields;
        }
        if (Skip('['))
        {
            var elements = new List<object?>();
            Each(']', () => elements.Add(Value(depth + 1)));
            return elements;
        }
        if (Skip('"'))
        {
            return RestOfString();
        }
        var start = at;
        while (at < text.Length && (char.IsLetterOrDigit(text[at]) || text[at] is '-' or '+' or '.'))
        {
            at++;
        }
        Require(at > start);
        var word = text.Substring(start, at - start);
        return long.TryParse(word, NumberStyles.Integer, CultureInfo.InvariantCulture, out var number) ? number : null;
    }

    private void Each(char end, Action read)
    {
        if (Skip(end))
        {
            return;
        }
        do
        {
            read();
        }
        while (Skip(','));
        Require(Skip(end));
    }

    private string RestOfString()
    {
        var read = new StringBuilder();
        for (var letter = Next(); letter != '"'; letter = Next())
        {
            read.Append(letter != '\\' ? letter : Next() switch
            {
                'b' => '\b',
                'f' => '\f',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => (char)ushort.Parse(
                    $"{Next()}{Next()}{Next()}{Next()}", NumberStyles.HexNumber, CultureInfo.InvariantCulture),
                var itself => itself,
            });
        }
        return read.ToString();
    }

    private bool Skip(char wanted)
    {
        while (at < text.Length && char.IsWhiteSpace(text[at]))
        {
            at++;
        }
        var isThere = at < text.Length && text[at] == wanted;
        at += isThere ? 1 : 0;
        return isThere;
    }

    private char Next() => at < text.Length ? text[at++] : throw new FormatException();

    private static void Require(bool holds)
    {
        if (!holds)
        {
            throw new FormatException();
        }
    }
}
