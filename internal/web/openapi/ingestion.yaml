paths:
  /ingest/{table}:
    post:
      summary: Push rows or Debezium events
      description: >-
        Answers once the rows are durable and visible. A bad message is rejected alone. The body is streamed, so an
        error also has the two counts, which say how much of it was stored.
      parameters:
        - &type {$ref: '#/components/parameters/type'}
        - name: backfill
          in: query
          schema: {type: boolean, default: false}
          description: Each row loses to any streamed version of its key
        - name: recent
          in: query
          schema: {type: boolean, default: false}
          description: Vouches that a backfill's rows are under 7 days old
      requestBody:
        required: true
        content:
          application/json: {schema: {oneOf: [{type: object}, {type: array, items: {type: object}}]}}
          application/x-ndjson: {schema: {type: string, description: One object on each line}}
      responses:
        '200':
          description: What became of the messages
          content: {application/json: {schema: {$ref: '#/components/schemas/PushCounts'}}}
  /ingestFromFile:
    post:
      summary: Load a file into an OFFLINE table, and seal the segment
      parameters:
        - {name: tableNameWithType, in: query, required: true, schema: {type: string}, example: orders_OFFLINE}
        - name: batchConfigMapStr
          in: query
          required: true
          schema: {type: string}
          description: A JSON object that names the format and its settings
          example: '{"inputFormat":"csv"}'
      requestBody:
        required: true
        content:
          multipart/form-data: {schema: {type: object, properties: {file: {type: string, format: binary}}}}
      responses:
        '200':
          description: What became of the rows
          content:
            application/json:
              schema: {allOf: [{$ref: '#/components/schemas/Done'}, {$ref: '#/components/schemas/PushCounts'}]}
  /tables/{table}/status:
    get:
      summary: Get a table's health, size and lag
      parameters: [*type]
      responses:
        '200':
          description: How the table is doing
          content: {application/json: {schema: {$ref: '#/components/schemas/TableStatus'}}}
  /tables/{table}/rejected:
    get:
      summary: List the latest messages that did not become rows
      parameters: [*type]
      responses:
        '200':
          description: Their number, and the latest, newest first
          content: {application/json: {schema: {$ref: '#/components/schemas/RejectedMessages'}}}
  /tables/{table}/pauseConsumption:
    post:
      summary: Stop reading the stream, across restarts
      parameters: [*type, {name: comment, in: query, schema: {type: string}, description: Why}]
      responses: &pause
        '200':
          description: Whether the table is paused
          content: {application/json: {schema: {$ref: '#/components/schemas/PauseStatus'}}}
  /tables/{table}/resumeConsumption:
    post:
      summary: Read on, in a table that is paused or has stopped
      parameters:
        - *type
        - name: consumeFrom
          in: query
          schema: {type: string, enum: [lastConsumed, smallest, largest, earliest, latest], default: lastConsumed}
          description: smallest accepts a gap and goes on at the oldest unread record, and largest skips to the end
      responses: *pause
  /tables/{table}/pauseStatus:
    get: {summary: Tell whether a table is paused, parameters: [*type], responses: *pause}
  /tables/{table}/consumingSegmentsInfo:
    get:
      summary: Get the offsets and the lag in Pinot's form
      parameters: [*type]
      responses:
        '200':
          description: One entry for each partition
          content:
            application/json:
              schema:
                type: object
                properties:
                  _segmentToConsumingInfoMap:
                    type: object
                    additionalProperties: {type: array, items: {$ref: '#/components/schemas/Consumer'}}
  /tables/{table}/rebuild:
    post:
      summary: Fill a new table from the start of the topic, and swap it in
      description: The old table answers meanwhile. Pushed rows are not carried over.
      parameters:
        - *type
        - {name: force, in: query, schema: {type: boolean, default: false}, description: Go ahead even if rows may be lost}
      responses:
        '200': {$ref: '#/components/responses/Done'}
        '409': {$ref: '#/components/responses/Error'}
    get:
      summary: Get the progress of the latest rebuild
      parameters: [*type]
      responses:
        '200':
          description: How the new table stands
          content:
            application/json:
              schema:
                type: object
                properties:
                  state: {type: string, enum: [NONE, RUNNING, DONE, FAILED]}
                  rows: {type: integer, format: int64}
                  lag: {type: integer, format: int64}
                  error: {type: string, description: 'Why it failed, or what holds it up'}
    delete:
      summary: Cancel a rebuild
      parameters: [*type]
      responses: {'200': {$ref: '#/components/responses/Done'}}
components:
  schemas:
    PushCounts:
      type: object
      required: [accepted, rejected]
      properties:
        accepted: &count {type: integer, format: int64}
        rejected: *count
    TableStatus:
      type: object
      properties:
        ingestionStatus:
          type: object
          properties:
            ingestionState: {type: string, enum: [HEALTHY, UNHEALTHY]}
            errorMessage: {type: string}
        rows: *count
        bytes: *count
        rejected: *count
        lag: {<<: *count, description: The offsets still to read}
        ingestedRows: {<<: *count, description: Stored since the table was opened}
        topic: {type: string}
        postgres:
          type: object
          description: Of a table that reads PostgreSQL, whose lag and offsets are bytes of WAL
          properties:
            mirror: {type: string}
            table: {type: string}
            slot: {type: string}
            position: {type: string, description: Queries see every commit before this LSN}
            retainedWalBytes: *count
            snapshot: {type: object, description: Until the table has its snapshot, properties: {rows: *count, fraction: {type: number}}}
        upsertKey: {$ref: '#/components/schemas/Names'}
        paused: {type: boolean}
        stopped: {type: boolean, description: The problem will not pass without an operator}
        unresolvedValues: {<<: *count, description: Unchanged TOAST values that were stored as NULL}
        warnings: {type: array, items: {type: string}}
        segments: {type: object, properties: {sealed: *count, consuming: *count}}
        partitions:
          type: array
          items:
            type: object
            properties:
              partition: {type: integer}
              firstOffset: *count
              nextOffset: *count
              endOffset: *count
              lag: *count
              lastRecordTime: {type: string, format: date-time}
        sourcePosition:
          type: object
          description: The furthest position in the source's log that the stream has brought
          properties: {epoch: {type: integer}, snapshot: {type: boolean}, high: {type: string}, low: {type: string}}
        keyIndex: {type: object, properties: {keys: *count, bytes: *count}}
        storage:
          type: object
          properties: {deadRows: *count, deleteMarkers: *count, merging: {type: boolean}, merges: *count, mergedRows: *count}
    RejectedMessages:
      type: object
      properties:
        total: *count
        messages:
          type: array
          items:
            type: object
            properties:
              topic: {type: string, description: Empty for a push}
              partition: {type: integer, description: -1 for a push}
              offset: *count
              key: {type: string}
              value: {type: string}
              keyBase64: {type: string, format: byte, description: Only if the key is not UTF-8}
              valueBase64: {type: string, format: byte, description: Only if the value is not UTF-8}
              bytes: {type: integer, description: Of the whole value}
              clipped: {type: boolean}
              reason: {type: string}
              time: {type: string, format: date-time}
    PauseStatus:
      type: object
      properties:
        pauseFlag: {type: boolean}
        consumingSegments: {$ref: '#/components/schemas/Names'}
        reasonCode: {type: string}
        comment: {type: string}
        timestamp: {type: string, format: date-time}
    Consumer:
      type: object
      properties:
        serverName: {type: string}
        consumerState: {type: string, enum: [CONSUMING, NOT_CONSUMING]}
        lastConsumedTimestamp: *count
        partitionToOffsetMap: &byPartition {type: object, additionalProperties: {type: string}}
        partitionOffsetInfo:
          type: object
          properties:
            currentOffsetsMap: *byPartition
            latestUpstreamOffsetMap: *byPartition
            recordsLagMap: *byPartition
            availabilityLagMsMap: *byPartition
