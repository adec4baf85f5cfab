package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;
import static shop.Order.Status.CANCELLED;
import static shop.Order.Status.RESERVED;
import static shop.Order.Status.SHIPPED;
import static shop.Order.Status.SOLD_OUT;

import dev.mailroom.Message;
import dev.mailroom.spring.test.EmbeddedSqs;
import dev.mailroom.spring.test.MailroomTester;
import dev.mailroom.store.FailedMessage;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.web.servlet.client.RestTestClient;
import org.springframework.test.web.servlet.client.RestTestClient.ResponseSpec;
import shop.OrderController.NewOrder;
import shop.OrderController.OrderView;
import shop.OrderEvent.OrderPlaced;
import shop.OrderEvent.PaymentOverdue;
import shop.OrderEvent.PaymentReceived;

/** Runs the whole application, on the PostgreSQL that SPRING_DATASOURCE_URL names. */
@SpringBootTest(webEnvironment = RANDOM_PORT, properties = "server.address=127.0.0.1")
@EmbeddedSqs
class ShopTest {
  @AutoClose private static final CarrierStub carrier = new CarrierStub();

  @Autowired MailroomTester mailroom;
  @Autowired JdbcClient jdbc;
  @Autowired OrderRepository orders;

  /** Each test sells a product of its own, so none has to clean the database. */
  private final String sku = "tea-" + UUID.randomUUID();

  private RestTestClient http;

  @DynamicPropertySource
  static void useTheStub(DynamicPropertyRegistry properties) {
    properties.add("carrier.url", carrier::url);
  }

  @BeforeEach
  void stockFive(@LocalServerPort int port) {
    http = RestTestClient.bindToServer().baseUrl("http://127.0.0.1:" + port).build();
    jdbc.sql("INSERT INTO stock VALUES (?, 5)").param(sku).update();
  }

  @Test
  void shipsAnOrderOnceItIsPaid() {
    UUID id = reserved(2);

    mailroom.send("orders", "{\"type\": \"PaymentReceived\", \"order_id\": \"%s\"}".formatted(id));
    mailroom.awaitIdle();

    assertThat(mailroom.published("shipments"))
        .extracting(Message::body)
        .containsExactly("{\"order_id\":\"%s\",\"sku\":\"%s\",\"quantity\":2}".formatted(id, sku));
    get("/orders/" + id)
        .expectBody()
        .json("{\"status\": \"SHIPPED\", \"tracking_code\": \"TC-1\"}");
  }

  @Test
  void takesStockOnceWhenAnEventIsRepeated() {
    UUID id = orders.save(new Order(sku, 2)).id;

    mailroom.sendTwice("orders", new OrderPlaced(id));
    mailroom.awaitIdle();

    assertThat(available()).isEqualTo(3);
  }

  @Test
  void neverTakesStockBelowZero() {
    List<UUID> ids = Stream.generate(() -> place(2)).limit(4).toList();
    mailroom.awaitIdle();

    assertThat(ids.stream().map(this::statusOf))
        .containsExactlyInAnyOrder(RESERVED, RESERVED, SOLD_OUT, SOLD_OUT);
    assertThat(available()).isEqualTo(1);
  }

  @Test
  void cancelsAnOrderThatIsNotPaidInThirtyMinutes() {
    UUID unpaid = reserved(2);
    UUID paid = reserved(1);
    mailroom.send("orders", new PaymentReceived(paid));

    mailroom.advance(Duration.ofMinutes(29));
    assertThat(statusOf(unpaid)).isEqualTo(RESERVED);
    mailroom.advance(Duration.ofMinutes(2));

    assertThat(statusOf(unpaid)).isEqualTo(CANCELLED);
    assertThat(available()).isEqualTo(4);
    assertThat(mailroom.published("orders", OrderEvent.class))
        .contains(new PaymentOverdue(unpaid))
        .doesNotContain(new PaymentOverdue(paid));
  }

  @Test
  void keepsAPaymentThatComesTooLateInFailed() {
    UUID id = reserved(2);
    mailroom.advance(Duration.ofMinutes(31));

    mailroom.send("orders", new PaymentReceived(id));
    mailroom.awaitIdle();

    assertThat(mailroom.failed())
        .extracting(FailedMessage::reason)
        .containsExactly("only a reserved order can be paid, and this one is CANCELLED");
    assertThat(mailroom.published("shipments")).isEmpty();
  }

  @Test
  void shipsAfterMore429sThanItHasRetries() {
    UUID id = reserved(2);
    carrier.throttle(4);

    mailroom.send("orders", new PaymentReceived(id));
    mailroom.awaitIdle();

    assertThat(carrier.calls(id)).isEqualTo(5);
    assertThat(statusOf(id)).isEqualTo(SHIPPED);
  }

  @Test
  void reportsItsHealthAndMetrics() {
    reserved(1);

    get("/actuator/health/readiness").expectBody().json("{\"status\": \"UP\"}");
    await()
        .untilAsserted(
            () ->
                get("/actuator/metrics/mailroom.messages.done?tag=topic:orders")
                    .expectBody()
                    .jsonPath("$.measurements[0].value")
                    .value(Double.class, done -> assertThat(done).isPositive()));
  }

  private UUID place(int quantity) {
    return http.post()
        .uri("/orders")
        .body(new NewOrder(sku, quantity))
        .exchange()
        .expectStatus()
        .isCreated()
        .returnResult(OrderView.class)
        .getResponseBody()
        .id();
  }

  private UUID reserved(int quantity) {
    UUID id = place(quantity);
    mailroom.awaitIdle();
    assertThat(statusOf(id)).isEqualTo(RESERVED);
    return id;
  }

  private ResponseSpec get(String path) {
    return http.get().uri(path).exchange().expectStatus().isOk();
  }

  private Order.Status statusOf(UUID id) {
    return orders.findById(id).orElseThrow().status;
  }

  private int available() {
    return jdbc.sql("SELECT available FROM stock WHERE sku = ?")
        .param(sku)
        .query(int.class)
        .single();
  }
}
