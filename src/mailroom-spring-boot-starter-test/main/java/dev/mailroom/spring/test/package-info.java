/** An embedded SQS for the tests of a Spring Boot application. */
@NullMarked
package dev.mailroom.spring.test;

import org.jspecify.annotations.NullMarked;
