paths:
  /functions:
    get:
      summary: List the SQL functions
      description: The scalar, aggregate and window functions, by name. Operators are left out. Not in Pinot.
      responses:
        "200":
          description: The functions
          content:
            application/json:
              schema:
                type: object
                required: [functions]
                properties:
                  functions:
                    type: array
                    items: {$ref: "#/components/schemas/Function"}
components:
  schemas:
    Function:
      type: object
      required: [name, kind, aliases, signatures, doc, example]
      properties:
        name: {type: string}
        kind: {type: string, enum: [scalar, aggregate, window]}
        aliases: {type: array, items: {type: string}}
        signatures: {type: array, items: {type: string}, description: "The ways to call it, for people to read"}
        doc: {type: string, description: "What it gives, with code between backquotes"}
        example: {type: string}
