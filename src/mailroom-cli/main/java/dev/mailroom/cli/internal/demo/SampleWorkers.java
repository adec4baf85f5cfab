package dev.mailroom.cli.internal.demo;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.store.Changes;
import dev.mailroom.store.PublishOptions;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Map;

/** The code of the sample shop's workers. */
final class SampleWorkers {
  /** Until this is set, the tax service is down and one exchange rate is missing. */
  volatile boolean repaired;

  record Order(String order, String customer, String sku, String count, String currency) {}

  void bill(Message message, Changes changes) throws IOException {
    Order order = message.json(Order.class);
    long cents = Math.round(450 * Integer.parseInt(order.count) * rate(order) * taxFactor(order));
    Map<String, Object> invoice = Map.of("order", order.order, "cents", cents);
    changes.publish("invoices", order.order, invoice);
    PublishOptions later = PublishOptions.after(Duration.ofMinutes(30)).timerId(order.order);
    changes.publish("reminders", order.order, invoice, later);
  }

  private double rate(Order order) {
    if (order.currency.equals("EUR")) {
      return 1;
    }
    if (repaired && order.currency.equals("CHF")) {
      return 0.94;
    }
    throw new Reject("the order's currency has no exchange rate");
  }

  private double taxFactor(Order order) throws SocketTimeoutException {
    if (!repaired && order.sku.equals("tea")) {
      throw new SocketTimeoutException("the tax service did not answer for order " + order.order);
    }
    return 1.2;
  }

  void pick(Message message, Changes changes) {
    Order order = message.json(Order.class);
    changes.upsert("picks", order.order, Map.of("sku", order.sku, "count", order.count));
    if (order.sku.equals("kettle")) {
      changes.publish("supplier", order.customer, Map.of("order", order.order));
    }
  }

  void book(Message message, Changes changes) {
    changes.upsert("ledger", message.json().path("order").asText(), message.json());
  }
}
