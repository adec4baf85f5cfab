package dev.mailroom.chaos;

import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.CreateCollectionOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.ValidationOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.Document;

/** A trial's database on MongoDB. */
record MongoShelf(String address, MongoDatabase database) implements Shelf {
  static MongoShelf create(String address, MongoDatabase database) {
    ValidationOptions rule =
        new ValidationOptions().validator(Filters.exists(REFUSED_FIELD, false));
    database.createCollection("refused", new CreateCollectionOptions().validationOptions(rule));
    return new MongoShelf(address, database);
  }

  @Override
  public long progress() {
    return database.getCollection("mailroom_marks").estimatedDocumentCount();
  }

  @Override
  public Counts counts() {
    return new Counts(count("mailroom_marks"), count("mailroom_outbox"), count("mailroom_timers"));
  }

  private long count(String collection) {
    return database.getCollection(collection).countDocuments();
  }

  @Override
  public List<Map<String, Long>> documents(String target) {
    return database.getCollection(target).find().map(Shelf::numbersOf).into(new ArrayList<>());
  }

  @Override
  public List<Document> failed() {
    return database.getCollection("failed").find().map(Shelf::bodyOf).into(new ArrayList<>());
  }
}
