package dev.mailroom.spring;

import dev.mailroom.Publisher;
import dev.mailroom.store.Transaction;

/**
 * Publishes through the outbox. It joins the current transaction, so what it publishes is sent only
 * if that commits. With no transaction open, each call commits by itself. It is thread-safe.
 *
 * <pre>
 * &#64;Transactional
 * public void place(Order order) {
 *   orders.save(order);
 *   outbox.publish("shipments", order.id(), Shipment.of(order));
 * }
 * </pre>
 *
 * <p>A topic is the SQS queue of that name, unless {@code mailroom.topics} or a {@link Publisher}
 * bean has the name. A call throws {@link IllegalStateException} in a transaction that it cannot
 * join, such as a read-only one or one on another database.
 */
public interface MailroomPublisher extends Transaction {}
