<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.mailroom</groupId>
    <artifactId>mailroom-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>mailroom-metrics</artifactId>
  <description>Mailroom's metrics in a Micrometer registry.</description>

  <properties>
    <module.name>dev.mailroom.metrics</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom-store</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.mailroom</groupId>
      <artifactId>mailroom</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
