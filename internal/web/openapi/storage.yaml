paths:
  /tables/{table}/purge:
    post:
      summary: Erase every dead version, the log and the kept rejections from the data folder
      description: >-
        It purges both halves of a hybrid table, unless one is named. Ingest and queries go on. It stops if the client
        leaves, and is refused with 409 while the table is being rebuilt.
      parameters:
        - {$ref: '#/components/parameters/type'}
        - name: forgetDeletes
          in: query
          schema: {type: boolean, default: false}
          description: Also erase the keys of deleted rows. An older version that arrives later then brings its key back
      responses:
        '200':
          description: All is erased, and no query or backup still reads an old file
          content:
            application/json:
              schema:
                type: object
                properties:
                  tables: {type: array, items: {$ref: '#/components/schemas/Purged'}}
  /backup:
    post:
      summary: Stream a consistent backup as one tar archive
      description: >-
        The archive holds the configs as they are stored, secrets included. It is whole only if it ends with SHA256SUMS.
        A failure after the first byte breaks the connection.
      parameters:
        - &tables
          name: table
          in: query
          schema: {type: array, items: {type: string}}
          description: Only these tables and their schemas, and no views. Without it, everything
      responses:
        '200':
          description: The archive
          content: {application/x-tar: {schema: {type: string, format: binary}}}
  /restore:
    post:
      summary: Add the tables, schemas and views of a backup
      description: All of it is added or nothing, and nothing is replaced. A table that exists is refused with 409.
      parameters: [*tables]
      requestBody:
        required: true
        content: {application/x-tar: {schema: {type: string, format: binary}}}
      responses:
        '200':
          description: What was added. It is durable, and the tables resume from their offsets
          content:
            application/json:
              schema:
                type: object
                properties:
                  tables: {type: object, description: The rows of each, additionalProperties: {type: integer, format: int64}}
                  schemas: {type: array, items: {type: string}}
                  views: {type: array, items: {type: string}}
components:
  schemas:
    Purged:
      type: object
      properties:
        tableName: {type: string}
        erasedRows: {type: integer, format: int64, description: 'Replaced, truncated and expired versions'}
        erasedRejections: {type: integer}
        deleteMarkers: {type: integer, format: int64, description: The deletes that are remembered by their keys}
        unfinishedKeyChanges:
          {type: integer, format: int64, description: 'Of those, the ones that keep their values for a new key that has yet to arrive'}
