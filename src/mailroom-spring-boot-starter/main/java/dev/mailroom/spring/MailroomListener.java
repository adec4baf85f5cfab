package dev.mailroom.spring;

import dev.mailroom.Message;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a bean's method handle the messages of an SQS queue. With a store, the method runs in a
 * transaction that also records the message, so its effects commit exactly once.
 *
 * <pre>
 * &#64;MailroomListener("orders")
 * void on(OrderPlaced order) {
 *   orders.save(Order.from(order));
 *   outbox.publish("shipments", order.id(), Shipment.of(order));
 * }
 * </pre>
 *
 * <p>The method returns void. It can take the body as any type, the {@link Message}, and parameters
 * with {@link MessageAttribute}. Every value here can hold placeholders. An option that is left
 * empty comes from {@code mailroom.listener}, and {@code mailroom.listeners.TOPIC} overrides any.
 * The options hold for all the methods of a queue, so it is enough to give them on one.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface MailroomListener {
  /** The queue's name, URL or ARN, or a topic under {@code mailroom.topics}. */
  String value();

  /** The event types that this method takes. Without any, it takes all the queue's messages. */
  String[] type() default {};

  /** The dotted path of the event type in the body. The default is {@code type}. */
  String typeField() default "";

  /** The message attribute that holds the event type, in place of a field. */
  String typeAttribute() default "";

  /** What a type without a method does: {@code fail}, which is the default, or {@code ignore}. */
  String unmatched() default "";

  /** The dotted path of a field in the body that tells a repeat, in place of the message's id. */
  String idField() default "";

  /** The decoders, with commas between: base64, gzip, cloudevents, or a Decoder bean's name. */
  String decode() default "";

  /** How many messages run at once. */
  String concurrency() default "";

  /** How many runs may start in a period, such as {@code 5/s}. */
  String rateLimit() default "";

  /** The wait before each retry, such as {@code 1s, 10s, 1m}. */
  String retryDelays() default "";

  /** How long one run may take before it is interrupted, such as {@code 2m}. */
  String messageTimeout() default "";

  /** How long a receive or a heartbeat hides a message, such as {@code 60s}. */
  String visibilityTimeout() default "";
}
