namespace Tests;

internal static class Orders
{
    /// <summary>Three events, or four with a token.</summary>
    public static void Sell(EventStream stream, string id, string? token = null)
    {
        stream.BeginActivity("Order", id);
        stream.UpdateActivity("Order", id, "Received", DateTime.UtcNow, "City", "Redmond", "Amount", 1.25m);
        if (token is not null)
        {
            stream.EnableContinuation("Order", id, token);
        }
        stream.EndActivity("Order", id);
    }

    /// <summary>Two events.</summary>
    public static void Ship(EventStream stream, string token)
    {
        stream.UpdateActivity("Order", token, "Shipped", DateTime.UtcNow);
        stream.EndActivity("Order", token);
    }
}
