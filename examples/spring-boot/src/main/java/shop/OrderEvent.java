package shop;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.UUID;

/** A message on the queue "orders", such as {@code {"type": "OrderPlaced", "order_id": "…"}}. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
sealed interface OrderEvent {
  UUID orderId();

  /** The controller publishes this. */
  record OrderPlaced(UUID orderId) implements OrderEvent {}

  /** Another service sends this. */
  record PaymentReceived(UUID orderId) implements OrderEvent {}

  /** A timer sends this. */
  record PaymentOverdue(UUID orderId) implements OrderEvent {}
}
