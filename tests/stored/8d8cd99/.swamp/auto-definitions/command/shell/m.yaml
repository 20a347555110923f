{
  "type": "command/shell",
  "typeVersion": "2026.02.09.1",
  "id": "d9914016-6bab-5dc7-907d-d14e661f62b5",
  "name": "m",
  "version": 1,
  "tags": {},
  "globalArguments": {},
  "methods": {}
}
