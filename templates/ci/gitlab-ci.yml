test:
  image: IMAGE
  script:
    - SETUP
    - TEST
