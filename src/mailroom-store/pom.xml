<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.mailroom</groupId>
    <artifactId>mailroom-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>mailroom-store</artifactId>
  <description>The inbox, the outbox, and a store in memory.</description>

  <properties>
    <module.name>dev.mailroom.store</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom</artifactId>
    </dependency>
    <dependency>
      <groupId>org.mongodb</groupId>
      <artifactId>bson</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
