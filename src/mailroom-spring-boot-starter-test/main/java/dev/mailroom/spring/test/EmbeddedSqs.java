package dev.mailroom.spring.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.TestPropertySource;

/**
 * Puts every listener and topic of a {@code @SpringBootTest} on an SQS that runs inside the test's
 * JVM, and adds a {@link MailroomTester} bean. Queues are created as they are used.
 *
 * <pre>
 * &#64;SpringBootTest
 * &#64;EmbeddedSqs
 * class OrdersTest {
 *   &#64;Autowired MailroomTester mailroom;
 * }
 * </pre>
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Import(EmbeddedSqsConfiguration.class)
@ExtendWith(ResetBetweenTests.class)
@TestPropertySource(properties = "logging.level.org.elasticmq=warn")
public @interface EmbeddedSqs {}
