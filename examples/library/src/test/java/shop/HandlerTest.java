package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.amazonaws.services.lambda.runtime.events.SQSBatchResponse;
import com.amazonaws.services.lambda.runtime.events.SQSBatchResponse.BatchItemFailure;
import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import com.amazonaws.services.lambda.runtime.events.SQSEvent.SQSMessage;
import dev.mailroom.memory.MemoryStore;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;

class HandlerTest {
  @Test
  void reportsOnlyTheOrderThatMustWaitForStock() {
    MemoryStore store = new MemoryStore();
    store.put("stock", BsonDocument.parse("{_id: 'tea', count: 5}"));
    SQSEvent event = new SQSEvent();
    event.setRecords(List.of(order("small", 2), order("large", 8)));

    SQSBatchResponse response = new Handler(store).handleRequest(event, null);

    assertEquals(List.of(new BatchItemFailure("large")), response.getBatchItemFailures());
    assertEquals(3, store.documents("stock").get(0).getNumber("count").intValue());
  }

  private static SQSMessage order(String id, int count) {
    SQSMessage message = new SQSMessage();
    message.setMessageId(id);
    message.setBody("{\"sku\": \"tea\", \"count\": " + count + "}");
    message.setEventSourceArn("arn:aws:sqs:eu-west-1:123456789012:orders");
    return message;
  }
}
