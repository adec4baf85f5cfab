package shop;

import dev.mailroom.spring.MailroomPublisher;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Positive;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import shop.OrderEvent.OrderPlaced;

@RestController
class OrderController {
  record NewOrder(@NotBlank String sku, @Positive int quantity) {}

  record OrderView(UUID id, Order.Status status, String trackingCode) {
    static OrderView of(Order order) {
      return new OrderView(order.id, order.status, order.trackingCode);
    }
  }

  private final OrderRepository orders;
  private final MailroomPublisher outbox;

  OrderController(OrderRepository orders, MailroomPublisher outbox) {
    this.orders = orders;
    this.outbox = outbox;
  }

  /** The order and its event commit together, or neither does. */
  @PostMapping("/orders")
  @ResponseStatus(HttpStatus.CREATED)
  @Transactional
  OrderView place(@Valid @RequestBody NewOrder request) {
    Order order = orders.save(new Order(request.sku(), request.quantity()));
    outbox.publish("orders", order.id, new OrderPlaced(order.id));
    return OrderView.of(order);
  }

  @GetMapping("/orders/{id}")
  ResponseEntity<OrderView> find(@PathVariable UUID id) {
    return ResponseEntity.of(orders.findById(id).map(OrderView::of));
  }
}
