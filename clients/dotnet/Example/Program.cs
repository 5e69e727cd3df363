using Milepost.EventObservation; // was Microsoft.BizTalk.Bam.EventObservation

string connection = args.Length > 0 ? args[0] : ""; // "Url=https://milepost:7460;Token=..."
EventStream.Problem += (_, problem) => Console.Error.WriteLine(problem.Message);

EventStream sales = new DirectEventStream(connection, 1);
sales.BeginActivity("Order", "PO-1");
sales.UpdateActivity("Order", "PO-1", "Received", DateTime.UtcNow, "City", "Redmond", "Amount", 19.99m);
sales.EnableContinuation("Order", "PO-1", "ship-9");
sales.EndActivity("Order", "PO-1");

EventStream shipping = new BufferedEventStream(connection, 0);
shipping.UpdateActivity("Order", "ship-9", "Shipped", DateTime.UtcNow);
shipping.EndActivity("Order", "ship-9");
shipping.Flush();
