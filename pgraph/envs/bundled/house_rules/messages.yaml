# What customers write, by their reason. A language model wrote these.
# Each split has sentences of its own, so a list of the training tasks' words does not carry over.
damaged:
  train:
    - It came on time, but one corner is crushed.
    - There is a long tear down the back.
    - It is what I ordered, only it was in pieces when I opened the box.
    - The parcel was soaked, and so was everything inside.
    - I would love to keep it, but the front is badly scratched.
    - Someone must have dropped it, judging by the dent.
  validation:
    - It has a split along one side.
    - The right thing arrived, with a big stain on it.
    - Part of it had snapped off in the post.
  test:
    - It looks as if a van drove over it.
    - No complaint about the speed, but there is a hole right through it.
    - I unwrapped it and found it bent out of shape.
    - The edges are scorched and it is falling apart.
late:
  train:
    - Nothing is broken, but it came a week after the date you promised.
    - I waited and waited, and it only turned up yesterday.
    - It missed the birthday that I bought it for.
    - It is the right thing, but delivery took a month.
    - You said Monday, and it came on Saturday.
    - The courier put it off three times.
  validation:
    - By the time it got here the holiday was over.
    - It sat in your depot for a fortnight.
    - I paid for next-day shipping and got next-week shipping.
  test:
    - It is in perfect shape, and ten days overdue.
    - I needed it for the wedding, which had come and gone when the doorbell rang.
    - A snail would have brought it sooner.
    - I ordered in March for April, and received it in June.
unwanted:
  train:
    - Nothing is wrong with it. I have changed my mind.
    - It came quickly, but I no longer need it.
    - I found that I already own one.
    - It is just as described, only not to my taste.
    - I bought it on a whim and regret it.
    - My partner says that we have no room for it.
  validation:
    - On second thoughts I can do without it.
    - You did everything right, but I saw it cheaper elsewhere.
    - My plans have changed, so it is of no use to me now.
  test:
    - Not a scratch on it, I have simply gone off the idea.
    - A friend gave me the same thing, so this one is spare.
    - I should not have spent the money.
    - It is exactly what I picked, and I wish I had not picked it.
wrong_item:
  train:
    - I ordered the blue one and got a red one.
    - It came on time and in one piece, but it is not what I ordered.
    - The box held someone else's purchase.
    - You sent a different model.
    - The label is right, and the contents are something else.
    - I asked for the large and received the small.
  validation:
    - There has been a mix-up at your warehouse, since I never chose this.
    - What arrived does not match my receipt.
    - This is last year's edition, and I paid for the new one.
  test:
    - Lovely and undamaged, but I have never seen this thing in my life.
    - Your packer must have reached for the next shelf.
    - I clicked on one brand and unwrapped another.
    - I was expecting a set of four, and here is a garden hose.
