from eigenlens.cli import main

raise SystemExit(main())
