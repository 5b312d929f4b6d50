# Looking inside a table, and at the messages that are to become one.
paths:
  /tableStatus:
    get:
      summary: Get the status of every table
      responses:
        '200':
          description: One entry for each table, by name
          content:
            application/json:
              schema:
                type: object
                properties:
                  tables:
                    type: array
                    items:
                      allOf:
                        - {type: object, properties: {tableName: {type: string, description: Only an offline table's has a suffix}}}
                        - $ref: '#/components/schemas/TableStatus'
  /tables/{table}/segments:
    get:
      summary: List a table's segments with their live and dead rows
      parameters: [&type {$ref: '#/components/parameters/type'}]
      responses:
        '200':
          description: The segments, oldest first
          content:
            application/json:
              schema:
                type: object
                properties:
                  segments:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        sealed: {type: boolean}
                        bytes: &int64 {type: integer, format: int64}
                        liveRows: *int64
                        deadRows: *int64
                        deleteMarkers: *int64
  /tables/{table}/versions:
    get:
      summary: List the stored versions of one key of an upsert table
      description: A merge drops all but a key's latest version.
      parameters:
        - *type
        - name: key
          in: query
          required: true
          schema: {type: array, items: {type: string}}
          description: Once for each column of the primary key, in its order, as a query shows the value
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        '200':
          description: The versions, the last to be stored first
          content:
            application/json:
              schema:
                type: object
                properties:
                  key: &names {$ref: '#/components/schemas/Names'}
                  columns: {type: array, items: {type: object, properties: {name: {type: string}, type: {type: string}}}}
                  versions: {type: array, items: {$ref: '#/components/schemas/KeyVersion'}}
                  complete: {type: boolean, description: 'False if the search ended at the limit, at 4 MiB of values or after 5 seconds'}
  /kafka/clusters:
    get:
      summary: List the ways in which the tables reach Kafka
      responses:
        '200':
          description: Each set of connection settings, with its secrets masked, and the tables that share it
          content:
            application/json:
              schema:
                type: object
                properties:
                  clusters:
                    type: array
                    items: {type: object, properties: {stream: &stream {$ref: '#/components/schemas/StreamSettings'}, tables: *names}}
  /kafka/topics:
    post:
      summary: List a Kafka cluster's topics
      requestBody: &streamBody
        required: true
        content: {application/json: {schema: {type: object, required: [stream], properties: {stream: *stream}}}}
      responses:
        '200':
          description: The topics, sorted
          content:
            application/json:
              schema:
                type: object
                properties:
                  topics:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        internal: {type: boolean, description: "Kafka's or Confluent's own, or Debezium's heartbeats"}
  /kafka/messages:
    post:
      summary: Show some of a topic's oldest and newest messages
      parameters:
        - {name: messages, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 20}, description: How many to read}
      requestBody: *streamBody
      responses:
        '200':
          description: The messages by partition and offset, with Avro as JSON
          content:
            application/json:
              schema:
                type: object
                properties:
                  messages:
                    type: array
                    items:
                      type: object
                      properties:
                        partition: {type: integer}
                        offset: *int64
                        key: {type: string, nullable: true}
                        value: {type: string, nullable: true, description: Null for a tombstone}
                        bytes: {type: integer, description: Of the whole value}
                        clipped: {type: boolean, description: The key or the value is cut at 64 KiB}
  /tables/infer:
    post:
      summary: Propose a schema and a table config for some messages, and store nothing
      parameters:
        - {name: messages, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 200}, description: How many to read}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Either stream or sample
              properties:
                stream: *stream
                sample: {type: string, description: 'A JSON object, an array of them or JSON Lines, for a table that is pushed to'}
                tableName: {type: string, description: "By default the source table's, numbered if that is taken"}
      responses:
        '200':
          description: The configs, with their secrets masked
          content:
            application/json:
              schema:
                type: object
                properties:
                  configs: {$ref: '#/components/schemas/TableConfigs'}
                  messages: {type: integer, description: How many were read}
                  rowPath: {type: string, enum: [$, $.after], description: Where a transform finds the row within payload}
                  suggestions:
                    type: array
                    description: Types that look likely, and were not chosen
                    items:
                      type: object
                      properties:
                        column: {type: string}
                        field: {type: string}
                        dataType: {type: string}
                        encoding: {type: string, description: "The field's entry in columnTypes, if it needs one. decimal(SCALE) lacks its scale"}
                  warnings: {type: array, items: {type: string}}
components:
  schemas:
    StreamSettings:
      type: object
      description: As in a table config's streamConfigMaps
      additionalProperties: {type: string}
      example: {stream.kafka.broker.list: 'localhost:9092', stream.kafka.topic.name: shop.public.orders}
    KeyVersion:
      type: object
      properties:
        state: {type: string, enum: [LIVE, DELETED, LATE, REPLACED, REMOVED]}
        delete: {type: boolean}
        segment: {type: string}
        source:
          type: object
          properties:
            type: {type: string, enum: [KAFKA, POSTGRES, PUSH, BACKFILL]}
            partition: {type: integer, description: 'Only for KAFKA, as is the offset'}
            offset: *int64
        position:
          type: object
          description: In the source database's log, if it is known
          properties:
            epoch: {type: integer}
            snapshot: {type: boolean}
            high: {type: string, description: An unsigned 64-bit number}
            low: {type: string, description: An unsigned 64-bit number}
        row: {type: array, items: {}, description: A value for each column}
