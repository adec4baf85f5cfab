package shop;

import dev.mailroom.Throttled;
import dev.mailroom.spring.MailroomListener;
import java.util.Objects;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** Books parcels with a carrier, whose API is slow and allows five calls a second. */
@Component
class ShipmentListener {
  record Parcel(String trackingCode) {}

  private final OrderRepository orders;
  private final RestClient carrier;

  ShipmentListener(
      OrderRepository orders, RestClient.Builder http, @Value("${carrier.url}") String url) {
    this.orders = orders;
    this.carrier = http.baseUrl(url).build();
  }

  /** A run holds a database connection while it waits for the carrier, so only two run at once. */
  @MailroomListener(
      value = "shipments",
      rateLimit = "5/s",
      concurrency = "2",
      retryDelays = "10s, 1m, 10m")
  void ship(Shipment shipment) {
    Order order = orders.findById(shipment.orderId()).orElseThrow();
    order.trackingCode = book(shipment).trackingCode();
    order.status = Order.Status.SHIPPED;
  }

  /** No rollback takes a call back. The key lets the carrier recognize one that is repeated. */
  private Parcel book(Shipment shipment) {
    Parcel parcel =
        carrier
            .post()
            .uri("/parcels")
            .header("Idempotency-Key", shipment.orderId().toString())
            .contentType(MediaType.APPLICATION_JSON)
            .body(shipment)
            .retrieve()
            .onStatus(
                HttpStatus.TOO_MANY_REQUESTS::isSameCodeAs,
                (request, response) -> {
                  // This pauses all shipments, and uses up none of this one's retries.
                  throw Throttled.retryAfter(
                      response.getHeaders().getFirst(HttpHeaders.RETRY_AFTER));
                })
            .body(Parcel.class);
    return Objects.requireNonNull(parcel, "the carrier's answer has no body");
  }
}
