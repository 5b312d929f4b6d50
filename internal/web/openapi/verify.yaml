paths:
  /tables/{table}/verify:
    post:
      summary: Compare a mirrored table with its PostgreSQL source, and perhaps repair it
      description: >-
        It stops if the client leaves. A table that is not mirrored is refused with 400, since only `gamay verify --source`
        can know its source. A parameter of 0 stands for its default.
      parameters:
        - {$ref: '#/components/parameters/type'}
        - {name: repair, in: query, schema: {type: boolean, default: false}, description: 'Mend the keys that differ, and check them again'}
        - {name: concurrency, in: query, schema: {type: integer, default: 2}, description: The statements that PostgreSQL runs at once}
        - {name: rangeRows, in: query, schema: {type: integer, default: 50000}, description: The rows that one of them reads}
        - {name: settleMs, in: query, schema: {type: integer, default: 1000}, description: How long a difference must stand}
        - {name: patienceMs, in: query, schema: {type: integer, default: 30000}, description: How much longer a changing key is watched}
        - {name: show, in: query, schema: {type: integer, default: 100}, description: The keys to describe}
      responses:
        '200':
          description: A line of progress each second, and then one with a report or an error
          content:
            application/x-ndjson:
              schema:
                type: object
                properties:
                  sourceRows: {type: integer, format: int64, description: Read so far}
                  report: {$ref: '#/components/schemas/Verified'}
                  error: {type: string, description: Why the table could not be checked}
components:
  schemas:
    Verified:
      type: object
      properties:
        tableName: {type: string}
        source: {type: string}
        rows: {type: integer, format: int64}
        sourceRows: {type: integer, format: int64}
        comparedColumns: {type: integer}
        changed: {type: integer}
        missing: {type: integer}
        extra: {type: integer}
        unsettled: {type: integer, description: The keys that were neither seen equal nor seen to stand apart}
        repaired: {type: integer, description: 'Of the changed, missing and extra keys, those that were then seen equal'}
        gaveUp: {type: boolean, description: So many keys were found that the rest of the table was left unread}
        inFlight: {type: integer, format: int64, description: The keys that differed only until their changes had arrived}
        keys:
          type: array
          items:
            type: object
            properties:
              key: {type: string}
              kind: {type: string, enum: [changed, missing, extra, unsettled]}
              repaired: {type: boolean}
              columns:
                type: array
                items: {type: object, properties: {column: {type: string}, source: {type: string}, gamay: {type: string}}}
        notCompared:
          type: array
          items: {type: object, properties: {column: {type: string}, reason: {type: string}}}
        notes: {type: array, items: {type: string}}
