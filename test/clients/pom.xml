<?xml version="1.0" encoding="UTF-8"?>
<!-- Only a list of jars: install.sh copies them to bin/clients/jars. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>gamay</groupId>
  <artifactId>clients</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.pinot</groupId>
      <artifactId>pinot-jdbc-client</artifactId>
      <version>1.2.0</version>
      <exclusions>
        <!-- The driver brings two versions of this bridge, and the older one stops the newer from loading. -->
        <exclusion>
          <groupId>org.apache.logging.log4j</groupId>
          <artifactId>log4j-slf4j-impl</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
