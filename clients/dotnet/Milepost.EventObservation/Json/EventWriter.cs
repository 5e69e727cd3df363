using System.Data.SqlTypes;
using System.Globalization;
using System.Text;

namespace Milepost.EventObservation.Json;

/// <summary>
/// Writes one event as one line of valid JSON. It leaves names, IDs and values for the server to judge, which keeps a
/// bad event for correction where an exception would lose it.
/// </summary>
internal sealed class EventWriter
{
    private const int MaxBytes = 4 << 20;

    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    private readonly StringBuilder json = new(192);
    private readonly bool replaceNul;

    public EventWriter(string activity, string id, string? source, bool replaceNul = false)
    {
        this.replaceNul = replaceNul;
        Raw("{\"activity\":").Text(activity).Raw(",\"id\":").Text(id).Raw(",\"at\":").Value(Clock.Next());
        if (source is not null)
        {
            Raw(",\"source\":").Text(source);
        }
    }

    /// <summary>Text that is equal for the lines of one activity.</summary>
    public static string ActivityOf(byte[] line)
    {
        // Inside a string a quote is escaped, so the first comma with a quote after it comes at the name's end.
        var end = 0;
        while (end + 1 < line.Length && !(line[end] == ',' && line[end + 1] == '"'))
        {
            end++;
        }
        return Encoding.UTF8.GetString(line, 0, end);
    }

    public EventWriter Flag(string name) => Raw(",").Text(name).Raw(":true");

    public EventWriter Continue(string token) => Raw(",\"continue\":[").Text(token).Raw("]");

    public EventWriter Related(string activity, string id) =>
        Raw(",\"related\":[{\"activity\":").Text(activity).Raw(",\"id\":").Text(id).Raw("}]");

    public EventWriter Reference(string type, string name, string? value, string? body) =>
        Raw(",\"references\":[{\"type\":").Text(type).Raw(",\"name\":").Text(name)
            .Raw(",\"value\":").Text(value).Raw(",\"body\":").Text(body).Raw("}]");

    public EventWriter Data(object?[] data)
    {
        Raw(",\"data\":{");
        for (var index = 0; index < data.Length; index += 2)
        {
            if (data[index] is not string name || index + 1 == data.Length)
            {
                throw new ArgumentException(
                    $"Give each item's name and then its value; data[{index}] is not a name with a value after it.",
                    nameof(data));
            }
            Raw(index == 0 ? "" : ",").Text(name).Raw(":").Value(data[index + 1]);
        }
        return Raw("}");
    }

    public string ToText()
    {
        var line = ToLine();
        return Encoding.UTF8.GetString(line, 0, line.Length - 1);
    }

    /// <summary>Ends with a newline. Half of a surrogate pair becomes U+FFFD.</summary>
    public byte[] ToLine()
    {
        var line = Encoding.UTF8.GetBytes(json + "}\n");
        return line.Length - 1 <= MaxBytes
            ? line
            : throw new ArgumentException("The event is over 4 MiB. Keep its text elsewhere, and refer to it.");
    }

    private EventWriter Value(object? value) => value switch
    {
        null or DBNull or INullable { IsNull: true } => Raw("null"),
        string text => Text(text),
        bool flag => Raw(flag ? "true" : "false"),
        sbyte or byte or short or ushort or int or uint or long or ulong or decimal =>
            Raw(((IFormattable)value).ToString(null, Invariant)),
        double number when !double.IsNaN(number) && !double.IsInfinity(number) => Raw(Exact(number)),
        float number when !float.IsNaN(number) && !float.IsInfinity(number) => Raw(number.ToString("R", Invariant)),
        DateTime or DateTimeOffset => Text(((IFormattable)value).ToString("o", Invariant)),
#if NET
        DateOnly or TimeOnly => Text(((IFormattable)value).ToString("o", Invariant)),
#endif
        byte[] bytes => Text(Convert.ToBase64String(bytes)),

        // These would follow the thread's culture.
        SqlDateTime time => Value(time.Value),
        SqlDouble number => Value(number.Value),
        SqlSingle number => Value(number.Value),
        SqlMoney number => Value(number.Value),
        _ => Text(Convert.ToString(value, Invariant)),
    };

    // On .NET Framework, "R" is sometimes a digit short.
    private static string Exact(double number)
    {
        var text = number.ToString("R", Invariant);
        var isExact = double.TryParse(text, NumberStyles.Float, Invariant, out var read) && read == number;
        return isExact ? text : number.ToString("E16", Invariant);
    }

    private EventWriter Text(string? text)
    {
        if (text is null)
        {
            return Raw("null");
        }
        json.Append('"');
        foreach (var letter in text)
        {
            _ = letter switch
            {
                '"' or '\\' => json.Append('\\').Append(letter),
                '\n' => json.Append("\\n"),
                '\r' => json.Append("\\r"),
                '\t' => json.Append("\\t"),
                '\0' when replaceNul => json.Append('\uFFFD'),
                < ' ' => json.Append("\\u").Append(((int)letter).ToString("x4", Invariant)),
                _ => json.Append(letter),
            };
        }
        return Raw("\"");
    }

    private EventWriter Raw(string text)
    {
        json.Append(text);
        return this;
    }
}
